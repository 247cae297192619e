// Formulas shared by bool and the integers.

FN Bool F(isinf)(T a) { return 0; }
FN Bool F(isfinite)(T a) { return 1; }
FN T F(ceil)(T a) { return a; }
FN T F(floor)(T a) { return a; }
FN T F(trunc)(T a) { return a; }
FN T F(bitwise_and)(T a, T b) { return a & b; }
FN T F(bitwise_or)(T a, T b) { return a | b; }
FN T F(bitwise_xor)(T a, T b) { return a ^ b; }
