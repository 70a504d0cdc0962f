//! Conversations: templates, streams, stop strings, hooks, and sharing a model.

use futures_lite::{StreamExt, future::poll_once};
use serde_json::json;
use warpweft_models::{
    Conversation, Finish, LanguageModel, Message, ModelFiles, Reply, Token,
    llama::{Options, Sampling},
};
use warpweft_tensor::Device;

use crate::{
    fixtures::copy_with,
    reference::{assert_fails, expected, files},
};

on_every_device!(greedy_replies_agree, many_at_once_under_tokio);

const QUESTION: &str = " Hello, world! ";

fn model(name: &str, device: &Device) -> LanguageModel {
    LanguageModel::load(&files(name), device, &Options::new()).unwrap()
}

fn chat(model: &LanguageModel) -> Conversation {
    let mut chat = model.conversation().unwrap().max_tokens(24);
    chat.messages_mut().push(Message::new("system", "be quick"));
    chat
}

fn joined(tokens: impl IntoIterator<Item = Token>) -> (Vec<u32>, String) {
    tokens.into_iter().map(|token| (token.id, token.text)).collect()
}

fn all(reply: &mut Reply<'_>) -> (Vec<u32>, String) {
    joined(reply.map(Result::unwrap))
}

fn wanted(case: &str) -> (Vec<u32>, String) {
    (expected("language", &[case, "tokens"]), expected("language", &[case, "text"]))
}

fn greedy_replies_agree(device: &Device) {
    let mut chat = chat(&model("llama", device));
    let mut reply = chat.say(QUESTION).unwrap();
    assert_eq!(reply.prompt(), expected::<Vec<u32>>("language", &["chat", "prompt"]));
    assert_eq!((all(&mut reply), reply.finish()), (wanted("chat"), Some(Finish::MaxTokens)));
    assert_eq!(all(&mut chat.complete("the weather in the other theatre").unwrap()), wanted("raw"));
    assert_eq!(
        chat.messages()[1..],
        [Message::new("user", QUESTION), Message::new("assistant", wanted("chat").1)]
    );
}

#[test]
fn a_reply_that_is_dropped_unread_leaves_the_messages() {
    let mut chat = chat(&model("llama", &Device::cpu()));
    drop(chat.say("never mind").unwrap());
    assert_eq!(chat.messages(), [Message::new("system", "be quick")]);
    assert_eq!(all(&mut chat.say(QUESTION).unwrap()), wanted("chat"));
}

#[test]
fn a_folder_of_gguf_files_says_to_name_one() {
    assert_fails(LanguageModel::load(&files(""), &Device::cpu(), &Options::new()), "name the file");
}

fn many_at_once_under_tokio(device: &Device) {
    let user = |model: LanguageModel| async move {
        let mut chat = chat(&model);
        let mut reply = chat.say(QUESTION).unwrap();
        // A token that is asked for and abandoned is not lost.
        let first = poll_once(reply.next_async()).await.flatten();
        let rest: Vec<_> = reply.into_stream().collect().await;
        joined(first.into_iter().chain(rest).map(Result::unwrap))
    };
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let (files, device) = (files("llama"), device.clone());
        let model =
            tokio::spawn(async move { LanguageModel::load_async(&files, &device, &Options::new()).await });
        let model = model.await.unwrap().unwrap();
        for task in [(); 4].map(|()| tokio::spawn(user(model.clone()))) {
            assert_eq!(task.await.unwrap(), wanted("chat"));
        }
    });
}

#[test]
fn a_later_turn_reuses_the_cache_and_agrees_with_a_fresh_start() {
    let model = model("llama", &Device::cpu());
    let mut first = chat(&model);
    // Dropped after five tokens.
    let (_, said) = joined(first.say(QUESTION).unwrap().take(5).map(Result::unwrap));
    assert_eq!(first.messages()[2].content, said);
    let mut fresh = chat(&model);
    *fresh.messages_mut() = first.messages().to_vec();
    assert_eq!(all(&mut first.say("more").unwrap()), all(&mut fresh.say("more").unwrap()));
}

/// A conversation whose hook makes it say `text`, and then end.
fn saying(model: &LanguageModel, text: &str) -> Conversation {
    let mut script = model.tokenizer().encode(text, false).unwrap().into_iter();
    model.conversation().unwrap().logits_hook(move |_, logits| {
        logits.fill(f32::NEG_INFINITY);
        logits[script.next().unwrap_or(2) as usize] = 0.0;
    })
}

#[test]
fn text_comes_in_whole_characters_and_ends_before_a_stop_string() {
    const TEXT: &str = "the 🙂 theatre, ǅ the other 你好";
    for name in ["llama", "pieces.gguf"] {
        let model = model(name, &Device::cpu());
        // SentencePiece's first piece has a space, which belongs to a continuation.
        let lead = if name == "llama" { "" } else { " " };
        let cases: [(&[&str], _, _); 4] = [
            (&[], TEXT, Finish::EndOfText),
            (&["你好吗", "theatres"], TEXT, Finish::EndOfText),
            (&["e ot", "other"], "the 🙂 theatre, ǅ th", Finish::StopString),
            (&["🙂"], "the ", Finish::StopString),
        ];
        for (stops, text, finish) in cases {
            let mut chat = stops.iter().fold(saying(&model, TEXT), |chat, stop| chat.stop(*stop));
            let mut reply = chat.complete("é🙂").unwrap();
            assert_eq!(
                (all(&mut reply).1, reply.finish()),
                (format!("{lead}{text}"), Some(finish)),
                "{name}"
            );
        }
    }
}

#[test]
fn a_seed_repeats_and_another_differs() {
    let model = model("llama", &Device::cpu());
    let [a, b, c] = [1, 1, 2].map(|seed| {
        all(&mut chat(&model).sampling(Sampling::new().temperature(1.5).seed(seed)).say(QUESTION).unwrap())
    });
    assert!(a == b && a != c && a != wanted("chat"));
}

#[test]
fn the_context_ends_a_reply_and_refuses_a_prompt() {
    let model = model("llama", &Device::cpu());
    let mut chat = saying(&model, &"1".repeat(400));
    let mut reply = chat.complete(&"1".repeat(318)).unwrap();
    assert_eq!((all(&mut reply).1.as_str(), reply.finish()), ("111", Some(Finish::Context)));
    assert_fails(chat.say("1".repeat(400)), "over the model's context of 320");
    assert!(chat.messages().is_empty());
}

#[test]
fn templates_render_as_in_transformers_and_their_faults_are_named() {
    let messages = [Message::new("system", "be quick"), Message::new("user", QUESTION)];
    for name in ["llama", "llama.gguf"] {
        let model = model(name, &Device::cpu());
        assert_eq!(model.prompt(&messages).unwrap(), expected::<String>("language", &["inputs", "prompt"]));
        assert_fails(model.prompt(&[Message::new("cat", "")]), "no role is named cat");
    }
    let endless = "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}";
    let wordy = "{% for a in range(9999) %}{{ 'word' * 999 }}{% endfor %}";
    for (template, cause) in [
        (json!(null), "is missing"),
        (json!("{% for"), "syntax error"),
        (json!(endless), "fuel"),
        (json!(wordy), "far more"),
    ] {
        let folder = copy_with("llama", &json!({ "chat_template.jinja": template }));
        let model =
            LanguageModel::load(&ModelFiles::folder(&folder).unwrap(), &Device::cpu(), &Options::new())
                .unwrap();
        assert_fails(model.prompt(&messages), cause);
    }
}

#[test]
fn bad_settings_and_bad_logits_are_errors() {
    let model = model("llama", &Device::cpu());
    assert_fails(chat(&model).sampling(Sampling::new().temperature(-1.0)).reply(), "the temperature is -1");
    assert_fails(chat(&model).sampling(Sampling::new().top_p(0.0)).reply(), "top-p is 0");
    assert_fails(chat(&model).stop("").reply(), "a stop string is empty");
    let mut chat = chat(&model).logits_hook(|_, logits| logits[9] = f32::NAN);
    let mut reply = chat.reply().unwrap();
    assert_fails(reply.next().unwrap(), "not finite");
    assert!(reply.next().is_none());
}
