//! Several conversations at once under tokio, on one copy of the weights.
//!
//! `cargo run --release -p warpweft-models --example serve -- [MODEL]`

use std::time::Duration;

use tokio::task::JoinSet;
use warpweft_models::{
    LanguageModel, Result,
    hub::Hub,
    llama::{Options, Sampling},
};
use warpweft_tensor::Device;

const QUESTIONS: [&str; 3] =
    ["What is the capital of France?", "Name a prime number.", "Write a long story about a lighthouse."];

/// One user's turn. At the `deadline` the reply is dropped, which cancels it and keeps what has been said.
async fn answer(model: LanguageModel, question: &str, seed: u64, deadline: Duration) -> Result<String> {
    let mut chat = model
        .conversation()?
        .sampling(Sampling::new().temperature(0.7).top_p(0.9).seed(seed))
        .max_tokens(64)
        .stop("\n\n");
    let mut reply = chat.say(question)?;
    let listen = async move {
        while let Some(token) = reply.next_async().await {
            // A server would send it on here.
            println!("{seed}: {:?}", token?.text);
        }
        Result::<()>::Ok(())
    };
    tokio::time::timeout(deadline, listen).await.unwrap_or(Ok(()))?;
    Ok(chat.messages().get(1).map(|message| message.content.clone()).unwrap_or_default())
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let name = std::env::args().nth(1).unwrap_or("HuggingFaceTB/SmolLM2-135M-Instruct".into());
    let (files, device) = (Hub::new().open_async(name).await?, Device::best_async().await?);
    let model = LanguageModel::load_async(&files, &device, &Options::new()).await?;

    let mut users = JoinSet::new();
    for (seed, question) in (0..).zip(QUESTIONS) {
        let model = model.clone();
        users.spawn(async move {
            answer(model, question, seed, Duration::from_secs(20)).await.map(|text| (question, text))
        });
    }
    while let Some(finished) = users.join_next().await {
        let (question, text) = finished??;
        println!("> {question}\n{text}");
    }
    Ok(())
}
