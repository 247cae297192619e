// Formulas shared by bool, the integers and the real floats. `a != a` tests for NaN.

FN Bool F(equal)(T a, T b) { return a == b; }
FN Bool F(not_equal)(T a, T b) { return a != b; }
FN Bool F(less)(T a, T b) { return a < b; }
FN Bool F(less_equal)(T a, T b) { return a <= b; }
FN Bool F(greater)(T a, T b) { return a > b; }
FN Bool F(greater_equal)(T a, T b) { return a >= b; }
FN Bool F(isnan)(T a) { return a != a; }
FN Bool F(precedes)(T a, T b) { return !(a >= b) & (b == b); }
FN Bool F(exceeds)(T a, T b) { return !(a <= b) & (b == b); }
FN Bool F(sorts_before)(T a, T b) { return !(a >= b) & (a == a); }
FN T F(maximum)(T a, T b) { return ((a > b) | (a != a)) ? a : b; }
FN T F(minimum)(T a, T b) { return ((a < b) | (a != a)) ? a : b; }
FN T F(fmax)(T a, T b) { return ((a > b) | (b != b)) ? a : b; }
FN T F(fmin)(T a, T b) { return ((a < b) | (b != b)) ? a : b; }
FN T F(where)(Bool condition, T a, T b) { return condition ? a : b; }
FN T F(positive)(T a) { return a; }
FN T F(conj)(T a) { return a; }
FN T F(real)(T a) { return a; }
FN T F(imag)(T a) { return 0; }
