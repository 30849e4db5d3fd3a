//! The text of a pipeline: `first,second<key=value;flag>`.

use super::{PassInfoRef, PassRegistry};
use crate::{Error, ErrorKind, Result};

pub(super) struct Step {
    pub(super) info: PassInfoRef,
    pub(super) options: Vec<(String, String)>,
}

pub(super) fn parse(registry: &PassRegistry, pipeline: &str) -> Result<Vec<Step>> {
    let mut in_options = false;
    let ends_step = |character| {
        in_options = character == '<' || in_options && character != '>';
        character == ',' && !in_options
    };
    let steps = pipeline.split(ends_step).map(str::trim).filter(|step| !step.is_empty());
    steps.map(|step| parse_step(registry, step)).collect()
}

fn parse_step(registry: &PassRegistry, step: &str) -> Result<Step> {
    let with_options = step.strip_suffix('>').and_then(|rest| rest.split_once('<'));
    let (argument, settings) = with_options.unwrap_or((step, ""));
    let info = registry.find_by_argument(argument).ok_or_else(|| unknown(registry, argument))?;
    let mut options = Vec::new();
    for setting in settings.split(';').filter(|setting| !setting.is_empty()) {
        let (key, value) = setting.split_once('=').unwrap_or((setting, "true"));
        info.option(key)?;
        options.push((key.into(), value.into()));
    }
    Ok(Step { info, options })
}

fn unknown(registry: &PassRegistry, name: &str) -> Error {
    let passes = registry.passes();
    let arguments = passes.iter().map(|info| info.argument());
    let nearest = arguments
        .map(|argument| (strsim::osa_distance(argument, name), argument))
        // A name that has less than half in common is no misspelling.
        .filter(|(distance, argument)| 2 * distance <= argument.len().max(name.len()))
        .min()
        .map(|(_, argument)| argument);
    ErrorKind::UnknownPass { name: name.into(), nearest: nearest.map(Into::into) }.into()
}
