//! The lengths of two vectors, through the C interface:
//! rustc distance.rs -C link-args="$(ndgpu config --libs)"
use std::ffi::{c_void, CStr};
use std::os::raw::{c_char, c_int};
use std::ptr::{null, null_mut};

const FLOAT32: c_int = 12;

extern "C" {
    fn ndgpu_asarray(data: *const c_void, shape: *const i64, ndim: c_int, dtype: c_int,
                     device: *const c_char, result: *mut *mut c_void) -> c_int;
    fn ndgpu_linalg_vector_norm(x: *const c_void, axes: *const i64, count: c_int, keepdims: bool,
                                ord: f64, result: *mut *mut c_void) -> c_int;
    fn ndgpu_copy_to_host(x: *const c_void, destination: *mut c_void, bytes: i64) -> c_int;
    fn ndgpu_release(array: *mut c_void);
    fn ndgpu_last_error() -> *const c_char;
}

struct Array(*mut c_void);

impl Drop for Array {
    fn drop(&mut self) {
        unsafe { ndgpu_release(self.0) }
    }
}

fn check(status: c_int) -> Result<(), String> {
    match status {
        0 => Ok(()),
        _ => Err(unsafe { CStr::from_ptr(ndgpu_last_error()) }.to_string_lossy().into_owned()),
    }
}

fn main() -> Result<(), String> {
    let data = [3.0f32, 4.0, 5.0, 12.0];
    let mut found = [0.0f32; 2];
    let (mut vectors, mut lengths) = (Array(null_mut()), Array(null_mut()));
    unsafe {
        check(ndgpu_asarray(data.as_ptr().cast(), [2, 2].as_ptr(), 2, FLOAT32, null(), &mut vectors.0))?;
        check(ndgpu_linalg_vector_norm(vectors.0, &1, 1, false, 2.0, &mut lengths.0))?;
        check(ndgpu_copy_to_host(lengths.0, found.as_mut_ptr().cast(), 8))?;
    }
    println!("{:?}", found);
    Ok(())
}
