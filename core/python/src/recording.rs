//! An open recording. All that reads, decodes or writes runs without the GIL.

use std::path::PathBuf;
use std::sync::Arc;

use hyperframes_engine::Job;
use hyperframes_engine::analysis::question;
use hyperframes_engine::document::check;
use hyperframes_engine::output::export::{self, Mode, Outcome};
use hyperframes_engine::output::line::Assembled;
use hyperframes_engine::output::{WriteError, arrays, table};
use hyperframes_engine::recording::StreamRef;
use hyperframes_engine::review::{Clip, Decision, Snapshot};
use hyperframes_engine::schema::expression::Expression;
use hyperframes_engine::schema::profile::Profile;
use hyperframes_model::{Delta, Span, Time};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyTuple};
use serde::Serialize;

use crate::arrays::{Table, shaped};
use crate::assembler::Hyperframe;
use crate::{ExportError, ExpressionError, OpenError, SettingsError, StreamError, raise, settings};

#[pyclass(frozen, module = "hyperframes")]
pub struct Recording {
    snapshot: Snapshot,
    options: check::Options,
}

#[pyfunction]
#[pyo3(signature = (*paths, profile = None, streams = Vec::new(), exclude = Vec::new(), derive = None))]
pub fn open(
    py: Python<'_>,
    paths: Vec<PathBuf>,
    profile: Option<PathBuf>,
    streams: Vec<String>,
    exclude: Vec<String>,
    derive: Option<Bound<'_, PyDict>>,
) -> PyResult<Recording> {
    let profile = profile.as_deref().map(Profile::read).transpose().map_err(raise::<OpenError>)?;
    let mut options = check::Options { profile: profile.map(Arc::new), ..check::Options::default() };
    options.choices.streams.only = streams;
    options.choices.excluded = exclude;
    options.choices.streams.derived = derive.map(|derive| derive.items().extract()).transpose()?.unwrap_or_default();
    if paths.is_empty() {
        return Err(raise::<OpenError>("name a file, a folder or a project"));
    }
    let snapshot =
        py.detach(|| Snapshot::open(options.request(&paths), &Job::default())).map_err(raise::<OpenError>)?;
    Ok(Recording { snapshot, options })
}

fn json(value: &impl Serialize) -> PyResult<String> {
    serde_json::to_string(value).map_err(raise::<crate::Error>)
}

fn loads<'py>(py: Python<'py>, text: &str) -> PyResult<Bound<'py, PyAny>> {
    py.import("json")?.call_method1("loads", (text,))
}

fn length(text: Option<&str>) -> PyResult<Option<Delta>> {
    text.map(str::parse).transpose().map_err(raise::<SettingsError>)
}

fn span((start, end): (i64, i64)) -> Span {
    Span::new(Time::from_nanos(start), Time::from_nanos(end))
}

fn unreadable(error: WriteError) -> PyErr {
    if matches!(error, WriteError::Name(_)) { raise::<StreamError>(error) } else { raise::<OpenError>(error) }
}

/// A sensor's frame is a tuple of its channels, an event's is its text, and a picture's is its number.
fn payloads<'py>(py: Python<'py>, each: StreamRef<'_>, frames: &[usize]) -> PyResult<Bound<'py, PyList>> {
    let payload = |&frame: &usize| match each.content.table() {
        Some(table) if table.labels.is_empty() => {
            PyTuple::new(py, table.channels.iter().map(|own| own.values.at(frame))).map(Bound::into_any)
        }
        Some(table) => table.labels.at(frame).into_bound_py_any(py),
        None => frame.into_bound_py_any(py),
    };
    PyList::new(py, frames.iter().map(payload).collect::<PyResult<Vec<_>>>()?)
}

/// Makes each hyperframe when it is asked for.
#[pyclass(module = "hyperframes")]
struct Replay {
    assembled: Assembled,
    part: usize,
    window: usize,
}

#[pymethods]
impl Replay {
    fn __iter__(own: PyRef<'_, Self>) -> PyRef<'_, Self> {
        own
    }

    fn __next__(&mut self, py: Python<'_>) -> PyResult<Option<Hyperframe>> {
        let Some(part) = self.assembled.windowing.parts.get(self.part) else { return Ok(None) };
        let Some(window) = part.windows.get(self.window) else {
            self.part += 1;
            self.window = 0;
            return self.__next__(py);
        };
        self.window += 1;
        let hyperframe = Hyperframe::new(py, window);
        for arrays::Held { each, frames, carried } in self.assembled.held(self.part, window) {
            let times = frames.iter().map(|&frame| each.stream.time_of(frame));
            hyperframe.set(each.stream.id(), payloads(py, each, &frames)?, times, payloads(py, each, &carried)?)?;
        }
        Ok(Some(hyperframe))
    }
}

impl Recording {
    fn assembled(&self, py: Python<'_>, keywords: Option<&Bound<'_, PyDict>>) -> PyResult<Assembled> {
        let mut snapshot = self.snapshot.clone();
        snapshot.project.settings = settings::over(snapshot.project.settings, keywords)?;
        let windowing = py.detach(|| snapshot.windowing(&Job::default())).map_err(raise::<SettingsError>)?;
        Ok(snapshot.assembled(windowing))
    }
}

#[pymethods]
impl Recording {
    #[getter]
    fn name(&self) -> &str {
        self.snapshot.recording.name()
    }

    #[getter]
    fn streams(&self) -> Vec<&str> {
        self.snapshot.recording.streams().map(|each| each.stream.id()).collect()
    }

    #[getter]
    fn end_ns(&self) -> i64 {
        self.snapshot.recording.timeline().end().as_nanos()
    }

    fn __repr__(&self) -> String {
        format!("<Recording {} with {} streams>", self.name(), self.streams().len())
    }

    #[pyo3(signature = (*, deep = None))]
    fn report<'py>(&self, py: Python<'py>, deep: Option<bool>) -> PyResult<Bound<'py, PyAny>> {
        let options = check::Options { deep, ..self.options.clone() };
        loads(
            py,
            &py.detach(|| {
                json(&options.check_open(self.name().to_owned(), &mut self.snapshot.clone(), &Job::default()).report)
            })?,
        )
    }

    #[pyo3(signature = (**settings))]
    fn hyperframes<'py>(&self, py: Python<'py>, settings: Option<&Bound<'py, PyDict>>) -> PyResult<Bound<'py, PyAny>> {
        let assembled = self.assembled(py, settings)?;
        let lines = py.detach(|| assembled.lines().map(|line| json(&line)).collect::<PyResult<Vec<_>>>())?;
        loads(py, &format!("[{}]", lines.join(",")))
    }

    #[pyo3(signature = (**settings))]
    fn replay(&self, py: Python<'_>, settings: Option<&Bound<'_, PyDict>>) -> PyResult<Replay> {
        Ok(Replay { assembled: self.assembled(py, settings)?, part: 0, window: 0 })
    }

    fn read(&self, py: Python<'_>, stream: &str) -> PyResult<Table> {
        let each = table::stream_at(&self.snapshot.recording, stream).map_err(raise::<StreamError>)?;
        py.detach(|| table::of_stream(each)).map(Table).map_err(raise::<crate::Error>)
    }

    #[pyo3(signature = (at, *, fill = "nearest", tolerance = None))]
    fn table(&self, py: Python<'_>, at: &str, fill: &str, tolerance: Option<&str>) -> PyResult<Table> {
        let recording = &*self.snapshot.recording;
        let each = table::stream_at(recording, at).map_err(raise::<StreamError>)?;
        let options = table::Options {
            fill: fill.parse().map_err(raise::<SettingsError>)?,
            tolerance: length(tolerance)?,
            annotations: self.snapshot.marks().annotations,
            ..table::Options::default()
        };
        py.detach(|| table::rows(recording, each, 0..each.stream.timing().len(), &options))
            .map(Table)
            .map_err(raise::<crate::Error>)
    }

    #[pyo3(signature = (condition, *, pad = None))]
    fn spans(&self, py: Python<'_>, condition: &str, pad: Option<&str>) -> PyResult<Vec<(i64, i64)>> {
        let recording = &*self.snapshot.recording;
        let hits = py.detach(|| question::spans_where(recording, &Expression::parse(condition)?, &Job::default()));
        let hits = hits.map_err(|mistake| raise::<ExpressionError>(mistake.told_in(condition)))?;
        let spans = question::padded(&hits, length(pad)?.unwrap_or_default(), recording.timeline().span());
        Ok(spans.iter().map(|span| (span.start.as_nanos(), span.end.as_nanos())).collect())
    }

    fn picture<'py>(&self, py: Python<'py>, stream: &str, time_ns: i64) -> PyResult<Bound<'py, PyAny>> {
        let time = Time::from_nanos(time_ns);
        let picture = py.detach(|| arrays::picture(&self.snapshot.recording, stream, time)).map_err(unreadable)?;
        let picture = picture.ok_or_else(|| raise::<StreamError>(format!("{stream} has no picture at {time}")))?;
        shaped(py, &picture.rgb(), "B", vec![picture.size.height, picture.size.width, 3])
    }

    #[pyo3(signature = (stream, start_ns = 0, end_ns = None))]
    fn sound<'py>(
        &self,
        py: Python<'py>,
        stream: &str,
        start_ns: i64,
        end_ns: Option<i64>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let span = span((start_ns, end_ns.unwrap_or(self.end_ns())));
        let arrays::Sound { values, channels } =
            py.detach(|| arrays::sound(&self.snapshot.recording, stream, span)).map_err(unreadable)?;
        if values.is_empty() {
            return Err(raise::<StreamError>(format!("{stream} has no sound from {} to {}", span.start, span.end)));
        }
        let bytes: Vec<u8> = values.iter().flat_map(|value| value.to_ne_bytes()).collect();
        shaped(py, &bytes, "f", vec![values.len() / channels, channels])
    }

    #[pyo3(signature = (out, spans = None, *, copy = false, overwrite = false))]
    fn export(
        &self,
        py: Python<'_>,
        out: PathBuf,
        spans: Option<Vec<(i64, i64)>>,
        copy: bool,
        overwrite: bool,
    ) -> PyResult<Vec<PathBuf>> {
        let snapshot = &self.snapshot;
        let given =
            spans.map(|spans| spans.into_iter().map(|own| Clip { span: span(own), ..Clip::default() }).collect());
        let mut clips: Vec<Clip> = given.unwrap_or_else(|| snapshot.clips());
        clips.retain(|clip| clip.decision == Decision::Keep);
        let options = export::Options {
            mode: if copy { Mode::Copy } else { Mode::Exact },
            overwrites: overwrite,
            ..export::Options::default()
        };
        let mut folders = Vec::new();
        let report = |_: &export::SegmentPlan, folder, outcome| {
            folders.push(if let Outcome::Failed(cause) = outcome {
                Err(raise::<ExportError>(cause))
            } else {
                Ok(folder)
            });
        };
        let export = || {
            let plans = snapshot.plan_export(&clips, &snapshot.rejections(&[]), &options)?;
            snapshot.export(&plans, &options, &out, &Job::default(), report)
        };
        py.detach(export).map_err(raise::<ExportError>)?;
        folders.into_iter().collect()
    }
}
