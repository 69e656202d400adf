//! The live assembler, with any Python object as a frame's payload.

use std::collections::BTreeMap;
use std::sync::Arc;

use hyperframes_engine::analysis::tune::{Embedded, TuneError};
use hyperframes_engine::schema::settings::Settings;
use hyperframes_model::Time;
use hyperframes_model::assemble::{Closed, Frame, Window};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};

use crate::{SettingsError, StreamError, raise, settings};

/// Windows that overlap share a frame.
type Payload = Arc<Py<PyAny>>;

#[pyclass(frozen, get_all, module = "hyperframes")]
pub struct Hyperframe {
    index: usize,
    start_ns: i64,
    end_ns: i64,
    cut: &'static str,
    frames: Py<PyDict>,
    times_ns: Py<PyDict>,
    carried: Py<PyDict>,
}

impl Hyperframe {
    pub fn new(py: Python<'_>, window: Window) -> Self {
        let [frames, times_ns, carried] = [(); 3].map(|()| PyDict::new(py).unbind());
        let (start_ns, end_ns) = (window.span.start.as_nanos(), window.span.end.as_nanos());
        Self { index: window.index, start_ns, end_ns, cut: window.cut.name(), frames, times_ns, carried }
    }

    pub fn set(
        &self,
        stream: &str,
        frames: Bound<'_, PyList>,
        times: impl Iterator<Item = Time>,
        carried: Bound<'_, PyList>,
    ) -> PyResult<()> {
        let py = frames.py();
        self.frames.bind(py).set_item(stream, frames)?;
        self.times_ns.bind(py).set_item(stream, times.map(Time::as_nanos).collect::<Vec<_>>())?;
        self.carried.bind(py).set_item(stream, carried)
    }
}

#[pymethods]
impl Hyperframe {
    fn __repr__(&self) -> String {
        format!("<Hyperframe {} from {} to {} ns>", self.index, self.start_ns, self.end_ns)
    }
}

#[pyclass(module = "hyperframes")]
pub struct Assembler(Embedded<Payload>);

impl Assembler {
    fn hyperframes(
        &self,
        py: Python<'_>,
        closed: Result<Vec<Closed<Payload>>, TuneError>,
    ) -> PyResult<Vec<Hyperframe>> {
        let convert = |closed: Closed<Payload>| {
            let hyperframe = Hyperframe::new(py, closed.window);
            for (number, name) in self.0.streams().iter().enumerate() {
                let mut carried: Vec<_> = closed.carried.iter().filter(|frame| frame.stream == number).collect();
                carried.sort_by_key(|frame| frame.time);
                let own = closed.frames_of(number).iter();
                let frames = PyList::new(py, own.clone().map(|frame| &*frame.payload))?;
                hyperframe.set(
                    name,
                    frames,
                    own.map(|frame| frame.time),
                    PyList::new(py, carried.iter().map(|frame| &*frame.payload))?,
                )?;
            }
            Ok(hyperframe)
        };
        closed.map_err(raise::<SettingsError>)?.into_iter().map(convert).collect()
    }
}

#[pymethods]
impl Assembler {
    #[new]
    #[pyo3(signature = (streams, *, origin_ns = None, **settings))]
    fn new(streams: Vec<String>, origin_ns: Option<i64>, settings: Option<&Bound<'_, PyDict>>) -> PyResult<Self> {
        let settings = settings::over(Settings::default(), settings)?;
        Embedded::new(streams, &settings, origin_ns.map(Time::from_nanos)).map(Self).map_err(raise::<SettingsError>)
    }

    #[pyo3(signature = (stream, time_ns, arrival_ns, payload, size = 0))]
    fn push(
        &mut self,
        stream: &str,
        time_ns: i64,
        arrival_ns: i64,
        payload: Bound<'_, PyAny>,
        size: usize,
    ) -> PyResult<Vec<Hyperframe>> {
        let (py, stream) = (payload.py(), self.0.number_of(stream).map_err(raise::<StreamError>)?);
        let frame =
            Frame::new(stream, Time::from_nanos(time_ns), Time::from_nanos(arrival_ns), Arc::new(payload.unbind()));
        let closed = self.0.push(frame.with_bytes(size));
        self.hyperframes(py, closed)
    }

    fn tick(&mut self, py: Python<'_>, now_ns: i64) -> PyResult<Vec<Hyperframe>> {
        let closed = self.0.tick(Time::from_nanos(now_ns));
        self.hyperframes(py, closed)
    }

    fn bound(&mut self, py: Python<'_>, stream: &str, time_ns: i64) -> PyResult<Vec<Hyperframe>> {
        let stream = self.0.number_of(stream).map_err(raise::<StreamError>)?;
        let closed = self.0.promise(stream, Time::from_nanos(time_ns));
        self.hyperframes(py, closed)
    }

    fn finish(&mut self, py: Python<'_>) -> PyResult<Vec<Hyperframe>> {
        let closed = self.0.finish();
        self.hyperframes(py, Ok(closed))
    }

    #[getter]
    fn lost(&self) -> BTreeMap<&String, usize> {
        self.0.streams().iter().zip(self.0.lost.iter().copied()).collect()
    }

    fn take_queued(&mut self, py: Python<'_>) -> Vec<(String, i64, Py<PyAny>)> {
        let queued = std::mem::take(&mut self.0.queued).into_iter();
        queued
            .map(|frame| (self.0.streams()[frame.stream].clone(), frame.time.as_nanos(), frame.payload.clone_ref(py)))
            .collect()
    }
}
