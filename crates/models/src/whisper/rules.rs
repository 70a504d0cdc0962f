//! Whisper's special tokens, and which token may follow which: `generation_config.json`.

use std::{collections::BTreeMap, ops::Range};

use serde::Deserialize;

use crate::{Error, Result, files::Document};

#[derive(Debug, Deserialize)]
pub(super) struct Rules {
    #[serde(rename = "decoder_start_token_id")]
    pub(super) start: u32,
    #[serde(rename = "eos_token_id")]
    pub(super) end: u32,
    /// The ids after it are timestamps, counting the encoder's positions.
    #[serde(rename = "no_timestamps_token_id")]
    pub(super) no_timestamps: u32,
    #[serde(default)]
    is_multilingual: bool,
    #[serde(default)]
    lang_to_id: BTreeMap<String, u32>,
    #[serde(default)]
    task_to_id: BTreeMap<String, u32>,
    suppress_tokens: Option<Vec<u32>>,
    begin_suppress_tokens: Option<Vec<u32>>,
    max_initial_timestamp_index: Option<usize>,
}

/// The position of the first of the largest.
fn best(logits: impl Iterator<Item = f32>) -> Option<(usize, f32)> {
    logits.enumerate().reduce(|best, other| if other.1 > best.1 { other } else { best })
}

impl Rules {
    pub(super) fn parse(file: &Document, vocabulary: usize) -> Result<Self> {
        let rules: Self = file.json()?;
        let named = rules.lang_to_id.values().chain(rules.task_to_id.values());
        if let Some(id) = named
            .chain([&rules.start, &rules.end, &rules.no_timestamps])
            .find(|&&id| id as usize >= vocabulary)
        {
            return Err(file.damaged(format!("token {id} is not among the model's {vocabulary}")));
        }
        if rules.is_multilingual
            && (rules.lang_to_id.is_empty() || !rules.task_to_id.contains_key("transcribe"))
        {
            return Err(file.damaged("a multilingual model needs lang_to_id and task_to_id"));
        }
        Ok(rules)
    }

    /// The code and the token of each language that the model knows; none for one of English alone.
    pub(super) fn languages(&self) -> impl Iterator<Item = (&str, u32)> {
        self.lang_to_id
            .iter()
            .filter(|_| self.is_multilingual)
            .map(|(token, &id)| (token.trim_matches(['<', '|', '>']), id))
    }

    /// Refuses what the model cannot do, and gives the token of the task, if it has one.
    pub(super) fn task(&self, language: Option<&str>, translate: bool) -> Result<Option<u32>> {
        let codes: Vec<_> =
            self.languages().map(|(code, _)| code).chain((!self.is_multilingual).then_some("en")).collect();
        if let Some(code) = language.filter(|code| !codes.contains(code)) {
            return Err(Error::Invalid(format!(
                "the model has no language {code:?}; it has {}",
                codes.join(", ")
            )));
        }
        match self
            .task_to_id
            .get(if translate { "translate" } else { "transcribe" })
            .filter(|_| self.is_multilingual)
        {
            None if translate => Err(Error::Invalid("this model cannot translate".into())),
            task => Ok(task.copied()),
        }
    }

    /// The language that `logits`, which are those after the start, favour.
    pub(super) fn likeliest_language(&self, logits: &[f32]) -> Option<(&str, u32)> {
        self.languages().nth(best(self.languages().map(|(_, id)| logits[id as usize]))?.0)
    }

    /// The position that `token` marks, if it is a timestamp.
    pub(super) fn timestamp(&self, token: u32) -> Option<usize> {
        token.checked_sub(self.no_timestamps + 1).map(|position| position as usize)
    }

    /// The likeliest token that may follow `so_far`, which leaves out the prompt.
    pub(super) fn pick(&self, mut logits: Vec<f32>, so_far: &[u32], timestamps: bool) -> Result<u32> {
        if !logits.iter().all(|logit| logit.is_finite()) {
            return Err(Error::NotFinite);
        }
        let at_start = self.begin_suppress_tokens.iter().filter(|_| so_far.is_empty());
        for &token in self.suppress_tokens.iter().chain(at_start).flatten() {
            forbid(&mut logits, token as usize..token as usize + 1);
        }
        match timestamps {
            true => self.order_timestamps(&mut logits, so_far),
            false => forbid(&mut logits, self.no_timestamps as usize..usize::MAX),
        }
        Ok(best(logits.into_iter())
            .filter(|(_, logit)| logit.is_finite())
            .map_or(self.end, |(token, _)| token as u32))
    }

    /// A timestamp opens each piece of text and another closes it, and they never go back.
    fn order_timestamps(&self, logits: &mut [f32], so_far: &[u32]) {
        let (first, is_timestamp) =
            (self.no_timestamps as usize + 1, |token: &u32| self.timestamp(*token).is_some());
        let (closes, opens) = match so_far {
            [.., before, last] if is_timestamp(last) => (!is_timestamp(before), is_timestamp(before)),
            [.., last] => (false, is_timestamp(last)),
            [] => {
                forbid(logits, 0..first);
                forbid(
                    logits,
                    self.max_initial_timestamp_index.map_or(usize::MAX, |last| last.saturating_add(first + 1))
                        ..usize::MAX,
                );
                (false, false)
            }
        };
        forbid(logits, first - 1..first);
        forbid(logits, if opens { first..usize::MAX } else { 0..usize::from(closes) * self.end as usize });
        if let Some(&latest) = so_far.iter().rfind(|token| is_timestamp(token)) {
            forbid(logits, first..latest as usize + usize::from(!closes));
        }
        // Where all the timestamps together are likelier than any word, one of them comes next.
        let (words, times) = logits.split_at_mut(first);
        let peak = best(words.iter().copied()).map_or(f32::MIN, |(_, logit)| logit);
        if times.iter().map(|logit| (logit - peak).exp()).sum::<f32>() > 1.0 {
            words.fill(f32::NEG_INFINITY);
        }
    }
}

fn forbid(logits: &mut [f32], tokens: Range<usize>) {
    logits.iter_mut().take(tokens.end).skip(tokens.start).for_each(|logit| *logit = f32::NEG_INFINITY);
}
