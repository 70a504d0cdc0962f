//! A caller's functions, to be compiled into one of our shaders.

use hashbrown::HashSet;
use naga::valid::{Capabilities, ShaderStages};

use super::{
    depth::next_token,
    reflect::{check_size, validated},
    shader_error,
};
use crate::{Error, Result, task};

/// What would reach beyond a function's arguments, or cannot stand in the middle of a module.
const DECLARATIONS_REFUSED: [&str; 5] = ["var", "override", "enable", "requires", "diagnostic"];
const CALLS_REFUSED: [&str; 4] = ["workgroupBarrier", "storageBarrier", "textureBarrier", "subgroupBarrier"];

const ENABLE_F64: &str = "enable wgpu_f64;";

/// Valid WGSL that has only functions, constants and types.
pub struct Snippet {
    /// The module, under the caller's own names.
    pub module: naga::Module,
    /// The source, with [`Self::PREFIX`] before every name that it declares at module scope.
    pub text: String,
    /// Whether it needs 64-bit types.
    pub wide: bool,
    label: &'static str,
}

impl Snippet {
    /// No name of ours begins with this, and it keeps a caller's from hiding a built-in that we call.
    pub const PREFIX: &str = "your_";

    /// Checks `wgsl`, which `label` names in errors.
    ///
    /// # Errors
    /// [`Error::Shader`], quoting the line at fault.
    pub fn new(label: &'static str, wgsl: &str) -> Result<Self> {
        let can = Capabilities::default() | Capabilities::FLOAT64 | Capabilities::SHADER_INT64;
        check_size(label, wgsl)?;
        let text = renamed(label, wgsl)?;
        let ((module, info), wide) =
            task::on_deep_stack(|| match validated(label, wgsl, Capabilities::default()) {
                Ok(valid) => Ok((valid, false)),
                // On the first line, so that errors give the caller's line numbers.
                Err(_) => validated(label, &format!("{ENABLE_F64}{wgsl}"), can).map(|valid| (valid, true)),
            })
            .map_err(|error| match error {
                Error::Shader { label, message, line } => {
                    Error::Shader { label, message: message.replacen(ENABLE_F64, "", 1), line }
                }
                other => other,
            })?;
        let this = Self { text, module, wide, label };
        if let Some(entry) = this.module.entry_points.first() {
            return Err(this.error(&format!("`{}` is an entry point; give only functions", entry.name)));
        }
        for (handle, function) in this.module.functions.iter() {
            if !info[handle].available_stages.contains(ShaderStages::COMPUTE) {
                let name = function.name.as_deref().unwrap_or_default();
                return Err(this.error(&format!(
                    "`{name}` uses what only a fragment shader may, such as `dpdx` or `discard`"
                )));
            }
        }
        Ok(this)
    }

    /// An error in this source as a whole.
    pub fn error(&self, message: &str) -> Error {
        shader_error(self.label, "", message, None)
    }
}

/// Renames every use of each name declared at module scope. A local of that name is renamed with it, which changes
/// nothing; members and attributes are left alone.
fn renamed(label: &str, wgsl: &str) -> Result<String> {
    let (mut rest, mut tokens) = (wgsl, Vec::new());
    while let Some(token) = next_token(&mut rest) {
        tokens.push((wgsl.len() - rest.len() - token.len(), token));
    }
    let token_at = |index: usize| tokens.get(index).map_or("", |(_, token)| *token);

    let (mut declared, mut candidates) = (HashSet::new(), Vec::new());
    let (mut depth, mut in_struct) = (0usize, false);
    for (index, &(start, token)) in tokens.iter().enumerate() {
        let (before, after) = (token_at(index.wrapping_sub(1)), token_at(index + 1));
        if CALLS_REFUSED.contains(&token) || (depth == 0 && DECLARATIONS_REFUSED.contains(&token)) {
            let message = format!("`{token}` is not allowed here; give only functions, constants and types");
            return Err(shader_error(label, wgsl, &message, Some(wgsl[..=start].lines().count() as u32)));
        }
        match token {
            "{" => depth += 1,
            "}" => depth = depth.saturating_sub(1),
            "fn" | "const" | "alias" | "struct" if depth == 0 => {
                declared.insert(after);
                in_struct = token == "struct";
            }
            _ if matches!(before, "." | "@") || (in_struct && depth > 0 && after == ":") => {}
            _ => candidates.push((start, token)),
        }
    }

    let (mut text, mut copied) = (String::new(), 0);
    for (start, _) in candidates.into_iter().filter(|(_, token)| declared.contains(token)) {
        text.extend([&wgsl[copied..start], Snippet::PREFIX]);
        copied = start;
    }
    Ok(text + &wgsl[copied..])
}
