// Whether a candidate takes the lead in an argmin or argmax. Ties go to the lower position, so the
// winner does not depend on the order in which candidates are met.
#define OVERTAKES(better, value, position, best, best_position) \
  (better(value, best) | (!better(best, value) & ((position) < (best_position))))
