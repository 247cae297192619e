/* Passes arrays between Python objects and an extension module in C. Nothing is copied or launched.
 * Call these with Python's lock held. */
#ifndef NDGPU_PYTHON_H
#define NDGPU_PYTHON_H

/* NOLINTBEGIN(modernize-*): this is C. */
#include <Python.h>

#include "ndgpu/ndgpu.h"

typedef struct {
  const ndgpu_array* (*from_python)(PyObject*);
  PyObject* (*to_python)(const ndgpu_array*);
} ndgpu_python_table;

#define NDGPU_PYTHON_TABLE "ndgpu._core._python_table"

/* Imports ndgpu the first time. */
static inline const ndgpu_python_table* ndgpu_python(void) {
  static const ndgpu_python_table* table = NULL;
  if (table == NULL) table = (const ndgpu_python_table*)PyCapsule_Import(NDGPU_PYTHON_TABLE, 0);
  return table;
}

/* The object's own handle, which lasts as long as it does and must not be released. If the object
 * is not an array, NULL with a Python exception set. */
static inline const ndgpu_array* ndgpu_from_python(PyObject* object) {
  return ndgpu_python() != NULL ? ndgpu_python()->from_python(object) : NULL;
}

/* A new reference to an object with the same elements, or NULL with a Python exception set. `array`
 * is still the caller's to release. */
static inline PyObject* ndgpu_to_python(const ndgpu_array* array) {
  return ndgpu_python() != NULL ? ndgpu_python()->to_python(array) : NULL;
}
/* NOLINTEND(modernize-*) */

#endif
