//! From text to token ids, as sentence-transformers does it.
//!
//! `tokenizer.json` is only the start. `transformers` discards its padding and truncation, and for BERT's
//! tokenizer takes the treatment of case and accents from `tokenizer_config.json`. sentence-transformers then
//! adds a length limit, lower-casing and a prompt of its own.

use std::fmt;

use serde::Deserialize;
use tokenizers::models::wordpiece::WordPiece;
use tokenizers::normalizers::{BertNormalizer, Lowercase, NormalizerWrapper, Sequence};
use tokenizers::pre_tokenizers::bert::BertPreTokenizer;
use tokenizers::processors::bert::BertProcessing;
use tokenizers::{AddedToken, ModelWrapper, PostProcessor, TruncationDirection, TruncationParams};

use super::modules::Folder;
use crate::bert::Config;
use crate::text::without_panic;
use crate::wait::Wait;
use crate::{Error, ModelFiles, Result};

/// One text as the network takes it: with special tokens, truncated, and not padded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Tokens {
    pub(crate) ids: Vec<u32>,
    pub(crate) type_ids: Vec<u32>,
}

/// `sentence_bert_config.json`, and the prompt that goes before every text.
#[derive(Default, Deserialize)]
pub(super) struct TextSettings {
    max_seq_length: Option<usize>,
    do_lower_case: Option<bool>,
    pub(super) transformer_task: Option<String>,
    #[serde(skip)]
    pub(super) prompt: String,
}

/// `tokenizer_config.json`.
#[derive(Default, Deserialize)]
struct TokenizerSettings {
    tokenizer_class: Option<String>,
    /// Not an integer, because "no limit" is written as 10^30.
    model_max_length: Option<f64>,
    truncation_side: Option<String>,
    do_lower_case: Option<bool>,
    strip_accents: Option<bool>,
    tokenize_chinese_chars: Option<bool>,
}

pub(crate) struct Tokenizer {
    inner: tokenizers::Tokenizer,
    prompt: String,
    max_len: usize,
}

impl Tokenizer {
    pub(super) async fn read(
        wait: Wait,
        files: &ModelFiles,
        folder: &Folder,
        text: TextSettings,
        bert: &Config,
    ) -> Result<Self> {
        let settings_file = files.read_or_empty(wait, &folder.join("tokenizer_config.json")).await?;
        let settings: TokenizerSettings = settings_file.json()?;
        let class = settings.tokenizer_class.as_deref().unwrap_or("BertTokenizer");
        let is_bert = match class.trim_end_matches("Fast") {
            "BertTokenizer" => true,
            "PreTrainedTokenizer" | "TokenizersBackend" | "XLMRobertaTokenizer" => false,
            // Classes such as the Japanese one split words in Python, which no file describes.
            _ => {
                let supported = "BertTokenizer, XLMRobertaTokenizer, PreTrainedTokenizerFast";
                return Err(settings_file.unsupported(format!("the tokenizer class {class:?}"), supported));
            }
        };

        let name = folder.join("tokenizer.json");
        let (inner, path) = if let Some(file) = files.read_optional(wait, &name).await? {
            wait.run(move || (without_panic(|| crate::text::from_json(&file.bytes)), file.path)).await
        } else if is_bert && let Some(file) = files.read_optional(wait, &folder.join("vocab.txt")).await? {
            wait.run(move || (from_vocabulary(&file.bytes), file.path)).await
        } else {
            return Err(files.missing(&name));
        };
        let invalid = |error| Error::damaged(&path, error);
        let mut inner = inner.map_err(invalid)?;
        set_normalizer(&mut inner, is_bert.then_some(&settings), text.do_lower_case == Some(true))
            .map_err(invalid)?;

        // A longer text would run off the position table, whatever the settings say.
        let wanted = text.max_seq_length.or(settings.model_max_length.map(|len| len as usize));
        let max_len = wanted.unwrap_or(usize::MAX).min(bert.max_position_embeddings);
        let special = inner.get_post_processor().map_or(0, |processor| processor.added_tokens(false));
        if max_len <= special {
            let reason =
                format!("a limit of {max_len} tokens leaves no room beside the {special} special ones");
            return Err(Error::damaged(&path, reason));
        }
        let direction = match settings.truncation_side.as_deref() {
            Some("left") => TruncationDirection::Left,
            _ => TruncationDirection::Right,
        };
        let truncation = TruncationParams { max_length: max_len, direction, ..TruncationParams::default() };
        inner.with_padding(None).with_truncation(Some(truncation)).map_err(invalid)?;
        Ok(Self { inner, prompt: text.prompt, max_len })
    }

    /// The most tokens that [`encode`](Self::encode) gives, special ones included.
    pub(crate) fn max_len(&self) -> usize {
        self.max_len
    }

    /// Gives at least one token.
    pub(crate) fn encode(&self, text: &str) -> Result<Tokens> {
        let encoding = without_panic(|| self.inner.encode_fast(format!("{}{text}", self.prompt), true));
        let encoding = encoding.map_err(|error| Error::Tokenize(error.to_string()))?;
        if encoding.is_empty() {
            return Err(Error::Tokenize("it has no tokens, and this model adds none".into()));
        }
        Ok(Tokens { ids: encoding.get_ids().to_vec(), type_ids: encoding.get_type_ids().to_vec() })
    }
}

// Written out to leave out the vocabulary.
impl fmt::Debug for Tokenizer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tokenizer")
            .field("prompt", &self.prompt)
            .field("max_len", &self.max_len)
            .finish_non_exhaustive()
    }
}

/// BERT's tokenizer from `vocab.txt`, which is all that older checkpoints have.
fn from_vocabulary(bytes: &[u8]) -> tokenizers::Result<tokenizers::Tokenizer> {
    let vocabulary = WordPiece::read_bytes(bytes)?;
    let special = |token: &str| match vocabulary.get(token) {
        Some(&id) => Ok((token.to_owned(), id)),
        None => Err(format!("the vocabulary has no {token}")),
    };
    let processor = BertProcessing::new(special("[SEP]")?, special("[CLS]")?);
    let mut tokenizer = tokenizers::Tokenizer::new(WordPiece::builder().vocab(vocabulary).build()?);
    tokenizer.with_pre_tokenizer(Some(BertPreTokenizer)).with_post_processor(Some(processor));
    tokenizer.add_special_tokens(
        ["[UNK]", "[SEP]", "[PAD]", "[CLS]", "[MASK]"].map(|token| AddedToken::from(token, true)),
    )?;
    Ok(tokenizer)
}

fn set_normalizer(
    tokenizer: &mut tokenizers::Tokenizer,
    bert: Option<&TokenizerSettings>,
    lower_case_first: bool,
) -> tokenizers::Result<()> {
    let mut normalizer = tokenizer.get_normalizer().cloned();
    if let (Some(settings), ModelWrapper::WordPiece(_)) = (bert, tokenizer.get_model()) {
        let (chinese, lower_case) = (settings.tokenize_chinese_chars, settings.do_lower_case);
        let bert = BertNormalizer::new(
            true,
            chinese.unwrap_or(true),
            settings.strip_accents,
            lower_case.unwrap_or(true),
        );
        normalizer = Some(bert.into());
    }
    if lower_case_first {
        let steps = [NormalizerWrapper::from(Lowercase)].into_iter().chain(normalizer).collect();
        normalizer = Some(Sequence::new(steps).into());
    }
    tokenizer.with_normalizer(normalizer).map(drop)
}
