//! Makes up requests with their policies. Names come from small pools, so that they often fit.

use fastrand::Rng;
use serde_json::{Map, Value, json};

pub const OWN: &str = "111122223333";
pub const OTHER: &str = "444455556666";

/// An action, a resource that it is called on, and patterns that fit that or just miss it.
struct Operation {
    action: &'static str,
    resource: &'static str,
    patterns: &'static [&'static str],
}

#[rustfmt::skip]
const OPERATIONS: [Operation; 9] = [
    Operation { action: "s3:GetObject", resource: "arn:aws:s3:::orders/alice/a.txt", patterns: &["arn:aws:s3:::orders/*", "arn:aws:s3:::orders", "arn:aws:s3:::Orders/*", "arn:aws:s3:::orders/${aws:username}/*", "arn:aws:s3:::orders/${aws:PrincipalTag/team, 'alice'}/?.txt", "arn:aws:s3:::*"] },
    Operation { action: "s3:PutObject", resource: "arn:aws:s3:::orders/red/b:c", patterns: &["arn:aws:s3:::ord*", "arn:aws:s3:::orders/${aws:PrincipalTag/team}/*", "arn:aws:s3:::orders/*:c", "arn:aws:s3:::orders/${*}"] },
    Operation { action: "s3:ListBucket", resource: "arn:aws:s3:::orders", patterns: &["arn:aws:s3:::orders/*", "arn:aws:s3:::order?", "arn:aws:s3:::*"] },
    Operation { action: "sqs:SendMessage", resource: "arn:aws:sqs:eu-west-1:ACCOUNT:jobs", patterns: &["arn:aws:sqs:*:*:jobs", "arn:aws:sqs:us-*:*:*", "arn:aws:sqs:eu-*:111122223333:j*", "arn:aws:sqs:*"] },
    Operation { action: "kms:Decrypt", resource: "arn:aws:kms:eu-west-1:ACCOUNT:key/1234abcd", patterns: &["arn:aws:kms:*:*:key/*", "arn:aws:kms:*:*:alias/*"] },
    Operation { action: "sts:AssumeRole", resource: "arn:aws:iam::ACCOUNT:role/ops", patterns: &["arn:aws:iam::*:role/*", "arn:aws:iam::444455556666:role/ops", "arn:aws:iam::*:user/*"] },
    Operation { action: "secretsmanager:GetSecretValue", resource: "arn:aws:secretsmanager:eu-west-1:ACCOUNT:secret:db-AbCdEf", patterns: &["arn:aws:secretsmanager:*:*:secret:db-??????", "arn:aws:secretsmanager:*:*:secret:db", "arn:aws:secretsmanager:*:*:*"] },
    Operation { action: "dynamodb:GetItem", resource: "arn:aws:dynamodb:eu-west-1:ACCOUNT:table/orders", patterns: &["arn:aws:dynamodb:*:*:table/*", "arn:aws:dynamodb:*:*:table/orders/index/*"] },
    Operation { action: "ec2:DescribeInstances", resource: "*", patterns: &["arn:aws:ec2:*:*:instance/*"] },
];

/// A condition key, the operators for its type, the values that requests have, and those that policies have.
struct Key {
    name: &'static str,
    operators: &'static [&'static str],
    given: &'static [&'static str],
    wanted: &'static [&'static str],
    is_set: bool,
}

#[rustfmt::skip]
const STRINGS: &[&str] = &["StringEquals", "StringNotEquals", "StringEqualsIgnoreCase", "StringNotEqualsIgnoreCase", "StringLike", "StringNotLike"];

#[rustfmt::skip]
const KEYS: [Key; 10] = [
    Key { name: "aws:PrincipalTag/team", operators: STRINGS, given: &["red", "Red", "blue"], wanted: &["red", "RED", "r*", "bl?e", "${aws:username}"], is_set: false },
    Key { name: "aws:username", operators: STRINGS, given: &["alice", "red"], wanted: &["alice", "*", "${aws:PrincipalTag/team}"], is_set: false },
    Key { name: "aws:UserAgent", operators: &["BinaryEquals"], given: &["QQ==", "Qg=="], wanted: &["QQ=="], is_set: false },
    Key { name: "aws:SecureTransport", operators: &["Bool"], given: &["true", "false"], wanted: &["true", "false"], is_set: false },
    Key { name: "aws:SourceIp", operators: &["IpAddress", "NotIpAddress"], given: &["203.0.113.9", "198.51.100.1", "2001:db8::1"], wanted: &["203.0.113.0/24", "203.0.113.9", "0.0.0.0/0", "2001:db8::/32"], is_set: false },
    Key { name: "aws:MultiFactorAuthAge", operators: &["NumericEquals", "NumericNotEquals", "NumericLessThan", "NumericLessThanEquals", "NumericGreaterThan", "NumericGreaterThanEquals"], given: &["60", "3600", "9000"], wanted: &["3600", "100"], is_set: false },
    Key { name: "aws:TokenIssueTime", operators: &["DateEquals", "DateNotEquals", "DateLessThan", "DateLessThanEquals", "DateGreaterThan", "DateGreaterThanEquals"], given: &["2026-01-01T00:00:00Z", "2026-06-01T12:00:00Z"], wanted: &["2026-01-01T00:00:00Z", "2026-03-01T00:00:00+02:00", "1767225600"], is_set: false },
    Key { name: "aws:SourceArn", operators: &["ArnEquals", "ArnLike", "ArnNotEquals", "ArnNotLike"], given: &["arn:aws:sns:eu-west-1:111122223333:alerts", "arn:aws:s3:::orders"], wanted: &["arn:aws:sns:*:111122223333:*", "arn:aws:s3:*:*:orders", "arn:aws:sns:eu-west-1:111122223333:Alerts", "arn:aws:s3:::orders"], is_set: false },
    Key { name: "aws:TagKeys", operators: STRINGS, given: &["env", "team", "Cost"], wanted: &["env", "team", "cost", "*e*"], is_set: true },
    Key { name: "aws:CalledVia", operators: STRINGS, given: &["athena.amazonaws.com", "cloudformation.amazonaws.com"], wanted: &["athena.amazonaws.com", "cloud*"], is_set: true },
];

const USER: &str = "arn:aws:iam::111122223333:user/alice";
const ROLE: &str = "arn:aws:iam::111122223333:role/web";
const SERVICE: &str = "sns.amazonaws.com";

/// One request, with its policies as JSON.
#[derive(Clone)]
pub struct Case {
    /// `None` for an anonymous caller.
    pub principal: Option<&'static str>,
    pub action: &'static str,
    pub resource: String,
    pub account: &'static str,
    /// Every key that policies may test. One without values is absent.
    pub context: Vec<(&'static str, Vec<&'static str>, bool)>,
    pub identity: Vec<Value>,
    pub boundary: Option<Value>,
    pub resource_policy: Option<Value>,
    /// One policy for each level.
    pub service_control: Vec<Value>,
    pub resource_control: Option<Value>,
}

struct Generator {
    rng: Rng,
    operation: &'static Operation,
    resource: String,
}

pub fn case(seed: u64) -> Case {
    let mut rng = Rng::with_seed(seed);
    let operation = &OPERATIONS[rng.usize(..OPERATIONS.len())];
    let has_resource = operation.resource != "*";
    let account = if has_resource && rng.u8(..4) == 0 {
        OTHER
    } else {
        OWN
    };
    let resource = operation.resource.replace("ACCOUNT", account);
    let mut generator = Generator {
        rng,
        operation,
        resource: resource.clone(),
    };

    let principal = match generator.rng.u8(..20) {
        0 if operation.action.starts_with("s3:") => None,
        1 | 2 if has_resource => Some(SERVICE),
        number if number % 2 == 0 => Some(USER),
        _ => Some(ROLE),
    };
    let is_identity = principal.is_some_and(|principal| principal != SERVICE);

    // Every role has a trust policy.
    let is_role = operation.action == "sts:AssumeRole";
    let mut case = Case {
        principal,
        action: operation.action,
        resource,
        account,
        context: KEYS.iter().map(|key| generator.values_of(key)).collect(),
        identity: Vec::new(),
        boundary: None,
        resource_policy: (is_role || (has_resource && generator.chance(70)))
            .then(|| generator.policy(true)),
        service_control: Vec::new(),
        resource_control: (has_resource && generator.chance(10))
            .then(|| generator.resource_control()),
    };
    if is_identity {
        case.identity = (0..generator.rng.usize(..3))
            .map(|_| generator.policy(false))
            .collect();
        case.boundary = generator.chance(20).then(|| generator.policy(false));
        let levels = if generator.chance(15) {
            generator.rng.usize(1..3)
        } else {
            0
        };
        case.service_control = (0..levels).map(|_| generator.policy(false)).collect();
    }
    case
}

impl Generator {
    fn chance(&mut self, percent: u8) -> bool {
        self.rng.u8(..100) < percent
    }

    fn pick(&mut self, pool: &[&'static str]) -> &'static str {
        pool[self.rng.usize(..pool.len())]
    }

    fn values_of(&mut self, key: &Key) -> (&'static str, Vec<&'static str>, bool) {
        let count = match self.chance(30) {
            true => 0,
            false if key.is_set => self.rng.usize(1..4),
            false => 1,
        };
        (
            key.name,
            (0..count).map(|_| self.pick(key.given)).collect(),
            key.is_set,
        )
    }

    fn policy(&mut self, has_principals: bool) -> Value {
        let statements: Vec<_> = (0..self.rng.usize(1..4))
            .map(|_| self.statement(has_principals))
            .collect();
        json!({ "Version": "2012-10-17", "Statement": statements })
    }

    fn resource_control(&mut self) -> Value {
        let service = self.operation.action.split(':').next().unwrap();
        let statement = json!({ "Effect": "Deny", "Principal": "*", "Action": format!("{service}:*"), "Resource": "*", "Condition": self.conditions() });
        json!({ "Version": "2012-10-17", "Statement": [statement] })
    }

    fn statement(&mut self, has_principals: bool) -> Value {
        let denies = self.chance(15);
        let mut statement = json!({ "Effect": if denies { "Deny" } else { "Allow" } });

        let element = if self.chance(12) {
            "NotAction"
        } else {
            "Action"
        };
        statement[element] = (0..self.rng.usize(1..3)).map(|_| self.action()).collect();

        let is_trust = has_principals && self.operation.action == "sts:AssumeRole";
        if !is_trust {
            let element = if self.chance(12) {
                "NotResource"
            } else {
                "Resource"
            };
            statement[element] = (0..self.rng.usize(1..3))
                .map(|_| self.resource_pattern())
                .collect();
        }
        if has_principals {
            let element = if !is_trust && self.chance(10) {
                "NotPrincipal"
            } else {
                "Principal"
            };
            statement[element] = self.principal(element == "Principal");
        }
        if self.chance(if denies { 80 } else { 50 }) {
            statement["Condition"] = self.conditions();
        }
        statement
    }

    fn action(&mut self) -> String {
        let action = self.operation.action;
        let (service, name) = action.split_once(':').unwrap();
        match self.rng.u8(..8) {
            0 => "*".to_owned(),
            1 => format!("{service}:*"),
            2 => format!("{service}:{}*", &name[..3]),
            3 => action.to_lowercase(),
            4 => format!("{service}:?{}", &name[1..]),
            5 => OPERATIONS[self.rng.usize(..OPERATIONS.len())]
                .action
                .to_owned(),
            _ => action.to_owned(),
        }
    }

    fn resource_pattern(&mut self) -> String {
        match self.rng.u8(..4) {
            0 => "*".to_owned(),
            1 => self.resource.clone(),
            _ => self.pick(self.operation.patterns).to_owned(),
        }
    }

    fn principal(&mut self, may_be_anyone: bool) -> Value {
        let pool = [
            USER,
            ROLE,
            OWN,
            "arn:aws:iam::111122223333:root",
            "arn:aws:iam::444455556666:root",
            "arn:aws:iam::111122223333:role/other",
        ];
        match self.rng.u8(..10) {
            0 if may_be_anyone => json!("*"),
            1 if may_be_anyone => json!({ "AWS": "*" }),
            2 => json!({ "Service": self.pick(&[SERVICE, "s3.amazonaws.com"]) }),
            _ => json!({ "AWS": [self.pick(&pool), self.pick(&pool)] }),
        }
    }

    fn conditions(&mut self) -> Value {
        let mut conditions = Map::new();
        for _ in 0..self.rng.usize(1..3) {
            let key = &KEYS[self.rng.usize(..KEYS.len())];
            let quantifier = if key.is_set {
                self.pick(&["ForAnyValue:", "ForAllValues:"])
            } else {
                ""
            };
            let suffix = if self.chance(25) { "IfExists" } else { "" };

            let (operator, values) = if self.chance(8) {
                ("Null".to_owned(), json!(self.pick(&["true", "false"])))
            } else {
                let values: Vec<_> = (0..self.rng.usize(1..3))
                    .map(|_| self.pick(key.wanted))
                    .collect();
                (
                    format!("{quantifier}{}{suffix}", self.pick(key.operators)),
                    json!(values),
                )
            };
            conditions.entry(operator).or_insert(json!({}))[key.name] = values;
        }
        conditions.into()
    }
}
