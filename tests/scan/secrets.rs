//! No format prints a secret.

use crate::project::Project;

const SOURCE: &str = r#"
provider "aws" {
  access_key = "AKIAIOSFODNN7EXAMPLE"
  secret_key = "quokka1/K7MDENG/bPxRfiCY"
}
variable "engine_key" {
  sensitive = true
  default   = "quokka2-in-a-default"
}
variable "db_password" { default = "quokka3-on-one-line" }
locals { half = "quokka4-feeds" }
resource "aws_db_instance" "a" { password = "quokka5-literal" }
resource "aws_db_instance" "b" {
  password = "${local.half}-quokka6"
  tags     = { note = "quokka5-literal" }
}
resource "aws_ebs_volume" "keyed" { for_each = { "quokka5-literal" = 1 } }
resource "aws_instance" "web" { user_data = "export DB_PASSWORD=quokka7-in-a-script" }
module "db" {
  source = "./db"
  word   = upper("quokka8-argument")
}
"#;
const MODULE: &str = "variable \"word\" {}\nresource \"aws_db_instance\" \"c\" {\n  password = var.word\n}\n";
const TEMPLATE: &str = r#"{"Parameters": {"Word": {"Type": "String", "NoEcho": true, "Default": "quokka9-no-echo"}}, "Resources": {"Db": {"Type": "AWS::RDS::DBInstance", "Properties": {"PubliclyAccessible": true, "DBName": "quokka9-no-echo", "MasterUserPassword": "quokka10-minified"}}}}"#;

#[test]
fn no_format_holds_a_secret() {
    let broken = "resource \"aws_db_instance\" \"x\" {\n  password = \"quokka11-broken\n}\n";
    let project =
        Project::new(&[("main.tf", SOURCE), ("db/main.tf", MODULE), ("t.json", TEMPLATE), ("bad/main.tf", broken)]);
    for format in ["text", "json", "sarif", "markdown", "junit"] {
        let output = project.run(&["scan", "--all", "--format", format]);
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(printed.contains("rds-instance-public"), "{format}");
        let leak = printed
            .lines()
            .find(|line| line.to_lowercase().contains("quokka") || line.contains("AKIAIOSFODNN7EXAMPLE"));
        assert_eq!(leak, None, "{format}");
    }
}
