//! The wire formats, failures, and the bounds on a run.

use serde_json::json;

use crate::server::{PROVIDERS, Server, Step};
use crate::{KEY, PUBLIC, Place, SAFE, call, write};

#[test]
fn each_provider_writes_scans_and_corrects() {
    for provider in PROVIDERS {
        let (place, proxy) = (Place::new(&[]), Server::scripted(provider, Vec::new()));
        let steps = vec![
            write("main.tf", PUBLIC),
            call("scan"),
            write("main.tf", SAFE),
            call("validate"),
        ];
        let ran = place.run_with(provider, steps, |command| {
            command.env("ALL_PROXY", &proxy.url)
        });
        let results = ran.expect(0, "\"event\":\"end\"").results();
        assert!(
            results[1].contains("rds-instance-public")
                && results[3].contains("Neither terraform nor tofu")
        );
        assert_eq!(
            (&ran.outcome["turns"], &ran.outcome["tool_calls"]),
            (&json!(5), &json!(4))
        );
        assert_eq!(ran.outcome["tokens"], json!({"input": 5000, "output": 500}));
        assert_eq!(place.text("main.tf"), SAFE);
        assert!(proxy.bodies().is_empty());

        let (head, body) = ran.server.requests.lock().unwrap()[1].clone();
        let (start, key, pointer, value) = match provider {
            "ollama" => (
                "post /api/chat",
                None,
                "/messages/3/tool_name",
                "write_file",
            ),
            "openai" => (
                "post /v1/chat/completions",
                Some("authorization: bearer"),
                "/messages/3/tool_call_id",
                "c1",
            ),
            _ => (
                "post /v1/messages",
                Some("x-api-key:"),
                "/messages/1/content/0/signature",
                "signed",
            ),
        };
        assert!(
            head.starts_with(start)
                && key.map_or(!head.contains(KEY), |key| head
                    .contains(&format!("{key} {KEY}")))
        );
        assert_eq!(body.pointer(pointer).unwrap(), value);
        assert_eq!(body["tools"].as_array().unwrap().len(), 12);
    }
}

#[test]
fn passing_failures_are_retried_twice_and_others_never() {
    let failure = |status| {
        Step::Raw(
            status,
            json!({"error": {"message": format!("bad key {KEY}")}}).to_string(),
        )
    };
    for provider in PROVIDERS {
        let run =
            |steps| Place::new(&[("main.tf", SAFE)]).run_with(provider, steps, |command| command);
        run(vec![failure(429), failure(529)]).expect(0, "finished");
        for (status, requests) in [(503, 3), (401, 1), (307, 1)] {
            let ran = run(vec![failure(status); 4]);
            assert_eq!(
                ran.expect(2, &format!("status {status}: bad key"))
                    .server
                    .bodies()
                    .len(),
                requests
            );
        }
        for body in [
            "",
            "<html>",
            "[]",
            r#"{"choices": [], "content": 1, "message": 2}"#,
        ] {
            run(vec![Step::Raw(200, body.into())]).expect(2, "not in this provider's format");
        }
        run(vec![Step::Raw(200, r#"{"error": "out of memory"}"#.into())])
            .expect(2, "out of memory");
    }
}

#[test]
fn a_bad_call_is_answered_and_a_cut_off_one_is_not_run() {
    for provider in PROVIDERS {
        let place = Place::new(&[]);
        let cut = Step::CutOff("write_file", json!({"path": "half.tf", "content": ""}));
        let bad = [
            call("shell"),
            call("write_file"),
            Step::Call("scan", json!([1])),
            write("main.tf", "resource {"),
        ];
        let ran = place.run_with(
            provider,
            [&bad[..], &[cut.clone(), cut]].concat(),
            |command| command,
        );
        let wanted = [
            "no such tool",
            "missing field",
            "not a JSON object",
            "does not parse",
        ];
        let results = ran.expect(1, "cut-off").results();
        assert!(
            wanted
                .iter()
                .enumerate()
                .all(|(at, text)| results[at].contains(text)),
            "{results:?}"
        );
        assert_eq!(place.path("").read_dir().unwrap().count(), 0);
    }
}

#[test]
fn a_refusal_ends_the_run() {
    let openai = json!({"choices": [{"message": {"refusal": "No."}}]});
    for (provider, body) in [
        ("openai", openai),
        (
            "anthropic",
            json!({"content": [], "stop_reason": "refusal"}),
        ),
    ] {
        let steps = vec![Step::Raw(200, body.to_string())];
        Place::new(&[("main.tf", SAFE)])
            .run_with(provider, steps, |command| command)
            .expect(1, "refused");
    }
}

#[test]
fn turns_and_cost_are_bounded() {
    let run = |flags: &[&str]| {
        Place::new(&[]).run_with("anthropic", vec![call("scan"); 40], |command| {
            command.args(flags)
        })
    };
    assert_eq!(
        run(&["--max-turns", "3"])
            .expect(1, "max-turns")
            .server
            .bodies()
            .len(),
        3
    );
    assert!(
        run(&["--max-cost", "5"])
            .expect(2, "--price")
            .server
            .bodies()
            .is_empty()
    );

    let ran = run(&["--max-cost", "0.03", "--model", "claude-haiku-4-5-20251001"]);
    let (bodies, cost) = (
        ran.expect(1, "budget").server.bodies(),
        ran.outcome["cost_usd"].as_f64().unwrap(),
    );
    assert!(bodies.len() > 1 && cost <= 0.03 && (cost - 0.0015 * bodies.len() as f64).abs() < 1e-9);
    assert!(bodies[0]["max_tokens"].as_u64().unwrap() < 6000);
}

#[test]
fn a_scanned_tree_cannot_name_a_model() {
    let ran = Place::new(&[("hardpan.toml", "[agent]\nmodel = \"other\"\n")]).run(Vec::new());
    assert!(ran.expect(2, "unknown table").server.bodies().is_empty());
}

#[test]
fn reasoning_is_switched_off_only_for_models_that_take_tools_no_other_way() {
    let complaint = "Function tools with reasoning_effort are not supported for gpt-6-sol in /v1/chat/completions.";
    let refusal = Step::Raw(400, json!({"error": {"message": complaint}}).to_string());
    let efforts = |model: &str, steps: Vec<Step>, status| {
        let place = Place::new(&[("main.tf", SAFE)]);
        let ran = place.run_with("openai", steps, |command| command.args(["--model", model]));
        let bodies = ran.expect(status, "").server.bodies();
        assert_eq!(
            bodies[0].get("max_tokens").is_none(),
            model.contains("gpt-5"),
            "{model}"
        );
        bodies
            .iter()
            .map(|body| body["reasoning_effort"].clone())
            .collect::<serde_json::Value>()
    };

    assert_eq!(
        efforts("gpt-5.6", vec![call("scan")], 0),
        json!(["none", "none"])
    );
    assert_eq!(efforts("openai/gpt-5.6-luna", vec![], 0), json!(["none"]));
    assert_eq!(efforts("gpt-4.1", vec![], 0), json!([null]));
    assert_eq!(
        efforts("my-deployment", vec![refusal.clone(), call("scan")], 0),
        json!([null, "none", "none"])
    );
    assert_eq!(
        efforts("my-deployment", vec![refusal; 5], 2),
        json!([null, "none"])
    );
}

#[test]
fn long_prompts_and_cache_writes_cost_more_and_an_unlisted_model_has_no_price() {
    let cost = |model: &str, input: u64, cache_writes: u64| {
        let details = json!({"cache_write_tokens": cache_writes});
        let usage = json!({"prompt_tokens": input, "completion_tokens": 1000, "prompt_tokens_details": details});
        let reply = json!({"choices": [{"message": {"content": "Done."}}], "usage": usage});
        let steps = vec![Step::Raw(200, reply.to_string())];
        let ran = Place::new(&[("main.tf", SAFE)])
            .run_with("openai", steps, |command| command.args(["--model", model]));
        ran.outcome["cost_usd"]
            .as_f64()
            .map(|dollars| format!("{dollars:.3}"))
    };

    assert_eq!(cost("gpt-5.6-terra", 100_000, 0).unwrap(), "0.212");
    assert_eq!(
        cost("gpt-5.6-terra-2026-07-09", 100_000, 100_000).unwrap(),
        "0.262"
    );
    assert_eq!(cost("gpt-5.6-terra", 300_000, 0).unwrap(), "1.218");
    assert_eq!(cost("gpt-5.6-terra-pro", 100_000, 0), None);
}
