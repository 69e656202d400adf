//! The flags that cut and close hyperframes, made from the table of settings.

use std::path::PathBuf;

use anyhow::{anyhow, bail};
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use hyperframes_engine::schema::settings::{Form, Group, Level, SETTINGS, Setting, Settings};
use hyperframes_model::assemble::CloseRule;

use super::warn;

const FILE: &str = "settings";

/// With `ADVISES`, also those of the recommendation and the calculator.
pub struct SettingFlags<const ADVISES: bool> {
    file: Option<PathBuf>,
    given: Vec<(&'static Setting, Vec<String>)>,
}

impl<const ADVISES: bool> SettingFlags<ADVISES> {
    fn offered() -> impl Iterator<Item = &'static Setting> {
        SETTINGS.iter().filter(|setting| ADVISES || !matches!(setting.group, Group::Goal | Group::Cost))
    }

    /// The flags overrule the file, which stands in for `base`.
    pub fn over(&self, base: Settings) -> anyhow::Result<Settings> {
        let mut settings = self.file.as_deref().map_or(Ok(base), Settings::read)?;
        for (setting, texts) in &self.given {
            setting.set(&mut settings, texts).map_err(|cause| anyhow!("--{}: {cause}", setting.name))?;
        }
        let is_given = |name: &str| self.given.iter().any(|(setting, _)| setting.name == name);
        settings.apply_defaults(is_given);
        if is_given("window") && settings.level == Level::Scene {
            warn("--window does nothing at scene level");
        }
        for (Setting { name, group, .. }, _) in &self.given {
            match group {
                Group::Sample if settings.level == Level::Scene && *name != "window" => {
                    bail!("--{name} cuts at sample level, so it cannot go with --level scene")
                }
                Group::Scene if settings.level == Level::Sample => {
                    warn(&format!("--{name} does nothing without --level scene"))
                }
                Group::Closing | Group::Arrivals
                    if !ADVISES && settings.watermark.is_none() && *name != "watermark" =>
                {
                    warn(&format!("--{name} does nothing without --watermark"))
                }
                _ if ["idle", "heartbeat"].contains(name) && settings.close == CloseRule::Clock => {
                    warn(&format!("--{name} does nothing without --close bounds"))
                }
                _ => {}
            }
        }
        Ok(settings)
    }
}

fn flag(setting: &'static Setting) -> Arg {
    let flag = Arg::new(setting.name).long(setting.name).help_heading(setting.group.title());
    let default = setting.texts(&Settings::default()).concat();
    let default =
        if ["", "none", "no"].contains(&default.as_str()) { String::new() } else { format!(" [default: {default}]") };
    let flag = flag.help(format!("{}{default}", setting.help));
    match setting.form() {
        Form::Switch => flag.num_args(0..=1).require_equals(true).default_missing_value("yes").value_name("yes|no"),
        Form::List => flag.value_name(setting.placeholder).action(ArgAction::Append),
        Form::Choice(choices) => flag.value_name(setting.placeholder).value_parser(choices.to_vec()).ignore_case(true),
        Form::Length | Form::Text => flag.value_name(setting.placeholder).allow_hyphen_values(true),
    }
}

impl<const ADVISES: bool> Args for SettingFlags<ADVISES> {
    fn augment_args(command: Command) -> Command {
        let file = Arg::new(FILE).long(FILE).value_name("FILE").value_parser(clap::value_parser!(PathBuf));
        command.arg(file.help("Settings as RON, which other flags overrule")).args(Self::offered().map(flag))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<const ADVISES: bool> FromArgMatches for SettingFlags<ADVISES> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |setting: &'static Setting| Some((setting, matches.get_many(setting.name)?.cloned().collect()));
        Ok(Self { file: matches.get_one(FILE).cloned(), given: Self::offered().filter_map(given).collect() })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}
