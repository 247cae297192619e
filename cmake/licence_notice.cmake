# Copies the MIT notice that opens a header-only library's `header` into the file `output`, since a
# binary that is compiled from the header must be distributed with it.
function(write_licence_notice header output)
  file(READ ${header} text LIMIT 4096)
  if(NOT text MATCHES "Copyright.*OTHER DEALINGS IN[^.]*SOFTWARE\\.")
    message(FATAL_ERROR "${header} does not open with an MIT licence notice")
  endif()
  string(REGEX REPLACE "\n(//| \\*) ?" "\n" notice "${CMAKE_MATCH_0}")
  file(WRITE ${output} "${notice}\n")
endfunction()
