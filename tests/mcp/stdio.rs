use serde_json::{Value, json};

use crate::common::{Session, column, hardpan, json_of};

const MODEL_BUDGET: usize = 10_000;

#[test]
fn the_tool_list_is_small_and_complete() {
    let list = Session::start(&[]).request("tools/list", json!({}));
    assert!(list.to_string().len() < MODEL_BUDGET, "tools/list has {} bytes", list.to_string().len());
    for tool in list["result"]["tools"].as_array().unwrap() {
        assert_eq!([&tool["inputSchema"]["type"], &tool["outputSchema"]["type"]], ["object", "object"], "{tool}");
        let hints =
            json!({ "readOnlyHint": true, "destructiveHint": false, "idempotentHint": true, "openWorldHint": false });
        assert_eq!(tool["annotations"], hints);
        let input = tool["inputSchema"].to_string();
        assert!(["$ref", "anyOf", "oneOf", "allOf", "\"null\""].iter().all(|word| !input.contains(word)), "{input}");
    }
}

#[test]
fn a_reply_is_complete_as_text_too() {
    let result = &Session::start(&[]).request("tools/call", json!({ "name": "list_sources" }))["result"];
    let text: Value = serde_json::from_str(result["content"][0]["text"].as_str().unwrap()).unwrap();
    assert_eq!(text, result["structuredContent"]);
    assert!(column(&text["sources"], "name").contains(&"owasp-cicd"));
}

#[test]
fn a_bad_argument_says_how_to_call_the_tool() {
    let mut session = Session::start(&[]);
    for arguments in [json!({}), json!({ "q": "x" }), json!({ "query": 1 }), json!({ "query": "x", "method": "fuzzy" })]
    {
        let message = session.refusal("search_corpus", arguments);
        assert!(message.contains("search_corpus(query: string, top_k?: integer"), "{message}");
    }
    assert!(
        session.refusal("get_guidance", json!({ "id": "CICD-SEC-1", "offset": 1_000_000 })).contains("next_offset")
    );
    assert_eq!(session.request("tools/call", json!({ "name": "nope" }))["error"]["code"], -32602);
}

#[test]
fn a_malformed_message_costs_only_itself() {
    let mut session = Session::start(&[]);
    for line in [&b"not json"[..], b"\xff\xfe", b"[]", br#"{"jsonrpc":"2.0","id":"x","method":7}"#, &[b'['; 100_000]] {
        session.send(line);
        assert_eq!(session.call("get_guidance", json!({ "id": "CICD-SEC-2" }))["id"], "CICD-SEC-2");
    }
    assert!(session.finish().success());
}

#[test]
fn closing_the_input_at_once_is_a_clean_exit() {
    let output = hardpan().arg("mcp").output().unwrap();
    assert!(output.status.success() && output.stdout.is_empty(), "{output:?}");
}

#[test]
fn every_page_is_a_resource_and_can_be_read_whole_in_small_replies() {
    let mut session = Session::start(&[]);
    let (mut params, mut pages) = (Some(json!({})), 0);
    while let Some(asked) = params {
        let list = session.request("resources/list", asked)["result"].take();
        assert!(list.to_string().len() < MODEL_BUDGET);
        for resource in list["resources"].as_array().unwrap() {
            let read = session.request("resources/read", json!({ "uri": resource["uri"] }));
            let file = read["result"]["contents"][0]["text"].as_str().unwrap();
            assert_eq!(whole_text(&mut session, &resource["name"]), hardpan_index::page::split(file).unwrap().1);
            pages += 1;
        }
        params = list.get("nextCursor").map(|cursor| json!({ "cursor": cursor }));
    }
    assert_eq!(json_of(&["info"])["pages"], pages);
    assert_eq!(session.request("resources/read", json!({ "uri": "hardpan://page/nope" }))["error"]["code"], -32002);
}

fn whole_text(session: &mut Session, id: &Value) -> String {
    let (mut text, mut offset) = (String::new(), json!(0));
    while !offset.is_null() {
        let mut reply = session.call("get_guidance", json!({ "id": id, "offset": offset }));
        assert!(reply.to_string().len() < MODEL_BUDGET, "{id}");
        text += reply["text"].as_str().unwrap();
        offset = reply["next_offset"].take();
    }
    text
}
