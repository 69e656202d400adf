//! Tables by Arrow's C interface, and pictures and sound by the buffer protocol. Neither needs a Python package.

use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{RecordBatch, RecordBatchIterator};
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyCapsule, PyMemoryView};

#[pyclass(frozen, module = "hyperframes")]
pub struct Table(pub RecordBatch);

#[pymethods]
impl Table {
    /// The consumer shares the columns' memory.
    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Py<PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        // The interface lets a producer pass over a schema that it would have to cast to.
        drop(requested_schema);
        let batches = RecordBatchIterator::new([Ok(self.0.clone())], self.0.schema());
        PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(batches)), c"arrow_array_stream")
    }

    fn __len__(&self) -> usize {
        self.0.num_rows()
    }

    #[getter]
    fn columns(&self) -> Vec<String> {
        self.0.schema().fields().iter().map(|field| field.name().clone()).collect()
    }
}

/// `format` is a letter of the `struct` module. PyTorch wants its memory writable.
pub fn shaped<'py>(py: Python<'py>, bytes: &[u8], format: &str, shape: Vec<usize>) -> PyResult<Bound<'py, PyAny>> {
    PyMemoryView::from(PyByteArray::new(py, bytes).as_any())?.call_method1("cast", (format, shape))
}
