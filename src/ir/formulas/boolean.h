// Formulas for bool.

FN T F(abs)(T a) { return a; }
FN T F(add)(T a, T b) { return a | b; }
FN T F(multiply)(T a, T b) { return a & b; }
FN T F(multiply_add)(T a, T b, T c) { return (a & b) | c; }
FN T F(bitwise_invert)(T a) { return a ^ 1; }
FN T F(logical_not)(T a) { return a ^ 1; }
FN T F(logical_and)(T a, T b) { return a & b; }
FN T F(logical_or)(T a, T b) { return a | b; }
FN T F(logical_xor)(T a, T b) { return a ^ b; }
FN u64 F(sort_key)(T a, Bool descending) { return a ^ descending; }
