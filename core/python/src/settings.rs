//! Settings from keywords, which are spelled as the flags of the commands.

use std::path::PathBuf;

use hyperframes_engine::schema::pipeline::PipelineFile;
use hyperframes_engine::schema::settings::Settings;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyList, PyTuple};

use crate::{SettingsError, raise};

fn texts(value: &Bound<'_, PyAny>) -> PyResult<Vec<String>> {
    if value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>() {
        value.extract()
    } else if value.is_instance_of::<PyBool>() {
        Ok(vec![if value.is_truthy()? { "yes" } else { "no" }.to_owned()])
    } else {
        Ok(vec![if value.is_none() { "none".to_owned() } else { value.str()?.to_string() }])
    }
}

/// The keyword `settings` names a file that stands in for `base`. With `stage`, that is a pipeline.
pub fn over(base: Settings, keywords: Option<&Bound<'_, PyDict>>) -> PyResult<Settings> {
    let (mut file, mut stage, mut given) = (None::<PathBuf>, None::<String>, Vec::new());
    for (name, value) in keywords.into_iter().flatten() {
        match name.extract::<String>()? {
            name if name == "settings" => file = value.extract()?,
            name if name == "stage" => stage = value.extract()?,
            name => given.push((name, texts(&value)?)),
        }
    }
    let base = match (file, stage) {
        (Some(file), Some(stage)) => PipelineFile::read(&file)
            .map_err(raise::<SettingsError>)?
            .settings_of(&stage)
            .map_err(raise::<SettingsError>)?,
        (Some(file), None) => Settings::read(&file).map_err(raise::<SettingsError>)?,
        (None, Some(_)) => return Err(raise::<SettingsError>("a stage needs its pipeline's file, as settings")),
        (None, None) => base,
    };
    base.with_named(&given).map_err(raise::<SettingsError>)
}
