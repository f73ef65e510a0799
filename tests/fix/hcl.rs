//! Edits to Terraform, byte for byte.

use crate::case::{Case, ON, assert_fixes, check, db};

fn assert_bodies(check: &str, cases: &[(&str, &str)]) {
    assert_fixes(
        check,
        "main.tf",
        &cases
            .iter()
            .map(|(before, after)| (db(before), db(after)))
            .collect::<Vec<_>>(),
    );
}

#[test]
fn an_argument_is_set_in_the_style_of_its_neighbours() {
    assert_bodies(
        ON,
        &[
            ("\n  on   =  false # why\n", "\n  on   =  true # why\n"),
            ("\n  on = \"false\"\n", "\n  on = \"true\"\n"),
            ("\n  on = null\n", "\n  on = true\n"),
            (
                "\n  name = 1\n  id   = 2 # why\n",
                "\n  name = 1\n  id   = 2 # why\n  on   = true\n",
            ),
            (
                "\n  name = 1\n  id = 2\n",
                "\n  name = 1\n  id = 2\n  on = true\n",
            ),
            ("\n  a = 1\n", "\n  a = 1\n\n  on = true\n"),
            (
                "\n\tname = 1\n\n\tb {}\n",
                "\n\tname = 1\n\ton   = true\n\n\tb {}\n",
            ),
            (
                "\n  id = 1 /* a\n  b */\n",
                "\n  id = 1 /* a\n  b */\n  on = true\n",
            ),
            (
                "\n  doc = <<EOT\nx\nEOT\n",
                "\n  doc = <<EOT\nx\nEOT\n\n  on = true\n",
            ),
            ("", "\n  on = true\n"),
            ("\n  # nothing\n", "\n  # nothing\n  on = true\n"),
            (" id = 1 ", "\n  id = 1\n\n  on = true\n"),
        ],
    );
}

#[test]
fn a_path_goes_into_every_block_and_object() {
    assert_bodies(
        &check(
            "!present(self.b) || any([for b in self.b : b.on != true])",
            r#"set = { "b.on" = true }"#,
        ),
        &[
            ("\n  id = 1\n", "\n  id = 1\n\n  b {\n    on = true\n  }\n"),
            (
                "\n  b {}\n  b { on = false }\n",
                "\n  b {\n    on = true\n  }\n  b { on = true }\n",
            ),
            ("\n  b = { id = 1 }\n", "\n  b = { id = 1, on = true }\n"),
            (
                "\n  b = [{\n    id = 1,\n  }]\n",
                "\n  b = [{\n    id = 1,\n    on = true\n  }]\n",
            ),
            (
                "\n  dynamic \"b\" {\n    for_each = [1, 2]\n    content {\n      id = b.value\n    }\n  }\n",
                "\n  dynamic \"b\" {\n    for_each = [1, 2]\n    content {\n      id = b.value\n      on = true\n    }\n  }\n",
            ),
        ],
    );
}

#[test]
fn removal_keeps_comments_and_a_list_keeps_its_items() {
    assert_bodies(
        &check("present(self.acl)", r#"remove = ["acl"]"#),
        &[
            ("\n  id  = 1\n  acl = 2\n", "\n  id = 1\n"),
            ("\n  id = 1\n\n  acl {\n    a = 1\n  }\n", "\n  id = 1\n"),
            ("\n  acl = 2 # why\n", "\n  # why\n"),
            (" acl = 2 ", " "),
        ],
    );
    assert_bodies(
        &check(
            r#"!has(self.logs, "b")"#,
            r#"set = { logs = concat(each(self.logs), ["b"]) }"#,
        ),
        &[
            (
                "\n  logs = [lower(\"A\")]\n",
                "\n  logs = [lower(\"A\"), \"b\"]\n",
            ),
            (
                "\n  logs = [\n    \"a\", # why\n  ]\n",
                "\n  logs = [\n    \"a\", # why\n    \"b\",\n  ]\n",
            ),
        ],
    );
}

#[test]
fn an_override_is_edited_where_it_takes_effect() {
    let [main, over] = [db("\n  on = true\n"), db("\n  on = false\n")];
    assert_eq!(
        Case::new(ON, &[("main.tf", &main), ("override.tf", &over)]).fixed(&[]),
        [main.clone(), main]
    );
}

#[test]
fn the_json_syntax_is_edited_too() {
    let file = |body: &str| {
        format!("{{\n  \"resource\": {{\"x_db\": {{\n    \"a\": {{{body}}}\n  }}}}\n}}\n")
    };
    let cases = [
        ("\"on\": false", "\"on\": true"),
        (
            "\n      \"id\": 1\n    ",
            "\n      \"id\": 1,\n      \"on\": true\n    ",
        ),
        ("", "\n      \"on\": true\n    "),
    ];
    assert_fixes(
        ON,
        "main.tf.json",
        &cases.map(|(before, after)| (file(before), file(after))),
    );
}

fn companion() -> String {
    let add = r#"add = "resource \"x_log\" \"${name}\" {\n  db = ${ref}.id\n}\n""#;
    check(r#"!present(linked(self, "x_log", "db"))"#, add)
}

#[test]
fn a_companion_follows_its_resource_and_gets_a_free_name() {
    let cases = [
        ("", "  db = x_db.a.id\n"),
        (
            "\n  count = 2\n",
            "  count = length(x_db.a)\n\n  db = x_db.a[count.index].id\n",
        ),
        (
            "\n  for_each = toset([\"p\", \"q\"])\n  provider = x.west\n",
            "  for_each = x_db.a\n  provider = x.west\n\n  db = each.value.id\n",
        ),
    ];
    for (body, added) in cases {
        let taken =
            "resource \"x_log\" \"a\" {\n  count = 0\n}\nprovider \"x\" {\n  alias = \"west\"\n}\n";
        let fixed =
            Case::new(&companion(), &[("main.tf", &db(body)), ("other.tf", taken)]).fixed(&[]);
        assert_eq!(
            fixed[0],
            format!("{}\nresource \"x_log\" \"a_2\" {{\n{added}}}\n", db(body))
        );
    }
    let json = r#"{"resource": {"x_db": {"a": {"count": 2}}}}"#;
    let added = r#"}}, "x_log": { "a": { "count": "${length(x_db.a)}", "db": "${x_db.a[count.index].id}" } }}}"#;
    assert_fixes(
        &companion(),
        "main.tf.json",
        &[(json, json.replace("}}}}", added))],
    );
}

#[test]
fn a_companion_is_not_added_for_an_instance_that_has_one() {
    let code = db("\n  count = 2\n") + "resource \"x_log\" \"first\" {\n  db = x_db.a[0].id\n}\n";
    assert!(
        Case::new(&companion(), &[("main.tf", &code)])
            .refusal(&[])
            .contains("also makes x_db.a[0]")
    );
}

#[test]
fn one_line_with_a_tab_does_not_set_the_indentation() {
    let others = "locals {\n  a = 1\n  b = 2\n\tc = 3\n}\n".to_owned();
    assert_fixes(
        ON,
        "main.tf",
        &[(others.clone() + &db(""), others + &db("\n  on = true\n"))],
    );
}

#[test]
fn columns_that_were_in_order_stay_so() {
    let rule = check(
        "self.on != true",
        "set = { on = true }\n remove = [\"legacy_mode\"]",
    );
    let cases = [
        (
            "\n  id          = 1\n  legacy_mode = 1\n  on          = false\n",
            "\n  id = 1\n  on = true\n",
        ),
        (
            "\n  on = false # a\n  id = \"#\"   # b\n",
            "\n  on = true # a\n  id = \"#\"  # b\n",
        ),
        (
            "\n  a          = 1\n  depends_on = []\n",
            "\n  a          = 1\n  on         = true\n  depends_on = []\n",
        ),
        (
            "\n  id = 1\n  legacy_mode = 1\n  on   = false\n",
            "\n  id = 1\n  on   = true\n",
        ),
    ];
    assert_fixes(
        &rule,
        "main.tf",
        &cases.map(|(before, after)| (db(before), db(after))),
    );
    assert_fixes(
        &rule,
        "main.tf",
        &cases.map(|(before, after)| {
            (
                db(before).replace('\n', "\r\n"),
                db(after).replace('\n', "\r\n"),
            )
        }),
    );
}
