//! Bounding how deep a caller's WGSL is before any compiler sees it.
//!
//! Compilers recurse over a long sum, an `else if` chain or a chain of declarations as they do over brackets,
//! and a stack overflow ends the process. This scan never underestimates those depths, and does not recurse.

/// The most levels of brackets, operators and `else` branches together.
const MAX_DEPTH: usize = 1024;

/// The most declarations at module scope, each of which may depend on the next.
const MAX_DECLARATIONS: usize = 4096;

/// The inside of one pair of brackets, or the module.
#[derive(Clone, Copy, Default)]
struct Scope {
    /// In the current item, which ends at a comma or with its statement.
    operators: usize,
    branches: usize,
    /// The depth of the current item's deepest brackets.
    inner: usize,
    /// The depth of the deepest item so far.
    deepest: usize,
}

/// Refuses a source that is too deep, with the reason and the line.
pub(super) fn check(wgsl: &str) -> Result<(), (String, u32)> {
    let (mut scope, mut outer) = (Scope::default(), Vec::new());
    let (mut rest, mut previous, mut declarations) = (wgsl, "", 0);
    while let Some(token) = next_token(&mut rest) {
        if matches!(token, "," | ";") || (previous == "}" && token != "else") {
            scope = Scope { deepest: scope.deepest, ..Scope::default() };
        }
        match token {
            "(" | "[" | "{" => {
                // An index applies to all that is before it; a block is no part of its condition.
                scope.operators = if token == "{" { 0 } else { scope.operators + usize::from(token == "[") };
                outer.push(std::mem::take(&mut scope));
            }
            ")" | "]" | "}" => {
                let closed = std::mem::replace(&mut scope, outer.pop().unwrap_or_default());
                scope.inner = scope.inner.max(closed.deepest + 1);
            }
            "else" => scope.branches += 1,
            "fn" | "const" | "override" | "alias" | "struct" | "var" if outer.is_empty() => declarations += 1,
            _ => scope.operators += usize::from(token.starts_with(|first| "+-*/%&|^~!<>.".contains(first))),
        }
        scope.deepest = scope.deepest.max(scope.operators + scope.branches + scope.inner);
        previous = token;

        let problem = if outer.len() + scope.deepest > MAX_DEPTH {
            format!(
                "brackets, operators and `else` branches nest over {MAX_DEPTH} deep; split them with `let`"
            )
        } else if declarations > MAX_DECLARATIONS {
            format!("there are over {MAX_DECLARATIONS} declarations at module scope")
        } else {
            continue;
        };
        return Err((problem, wgsl[..wgsl.len() - rest.len()].lines().count() as u32));
    }
    Ok(())
}

/// Takes a word, a number or one other character from `rest`, passing over blanks and comments.
pub(super) fn next_token<'a>(rest: &mut &'a str) -> Option<&'a str> {
    let is_line_break = |c| matches!(c, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}');
    let mut open_comments = 0usize;
    loop {
        let first = rest.chars().next()?;
        let mut len = first.len_utf8();
        if rest.starts_with("/*") {
            (open_comments, len) = (open_comments + 1, 2);
        } else if open_comments > 0 {
            if rest.starts_with("*/") {
                (open_comments, len) = (open_comments - 1, 2);
            }
        } else if rest.starts_with("//") {
            len = rest.find(is_line_break).unwrap_or(rest.len());
        } else if !first.is_whitespace() && !matches!(first, '\u{200e}' | '\u{200f}') {
            let continues = |c: char| c.is_alphanumeric() || c == '_' || (c == '.' && first.is_ascii_digit());
            let word = rest.find(|c| !continues(c)).unwrap_or(rest.len());
            let token;
            (token, *rest) = rest.split_at(word.max(len));
            return Some(token);
        }
        *rest = &rest[len..];
    }
}
