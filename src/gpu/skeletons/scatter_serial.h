// SCATTER combines a value into the memory of SPACE by the formula COMBINE, in a kernel that has
// one work item and so needs no atomic operation.
FN void SCATTER(SPACE T* target, T value) { *target = COMBINE(*target, value); }
