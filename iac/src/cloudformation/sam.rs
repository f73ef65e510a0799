//! SAM's resource types, lowered to the plain ones that its transform makes, so that each rule is written once.
//!
//! Values keep their origins. A resource beside the main one is made only from properties that the user wrote.

use smol_str::{SmolStr, format_smolstr};

use super::{Draft, RESOURCE_FIELDS};
use crate::{Origin, Shape, Value};

pub(super) fn lower(draft: Draft, globals: &Value) -> Vec<Draft> {
    let Some(kind) = draft.kind.strip_prefix("AWS::Serverless::") else { return vec![draft] };
    let lowering = match kind {
        "Function" => function,
        "Api" => rest_api,
        "HttpApi" => http_api,
        "SimpleTable" => simple_table,
        "StateMachine" => state_machine,
        "LayerVersion" => layer,
        "GraphQLApi" => graphql_api,
        _ => return vec![draft],
    };
    let properties = merge(globals.get(kind).unwrap_or_default(), Value::object(draft.attributes));
    lowering(&Sam { id: draft.address, properties })
}

/// SAM's rule for `Globals`: maps merge, lists add up, and anything else is replaced.
fn merge(global: Value, own: Value) -> Value {
    let merged = if global.as_object().is_some() && own.as_object().is_some() {
        let overriding =
            own.entries().map(|(key, value)| (key.clone(), merge(global.get(&key).unwrap_or_default(), value)));
        Value::object(global.entries().chain(overriding))
    } else if global.as_slice().is_some() && own.as_slice().is_some() {
        Value::list(global.items().chain(own.items()))
    } else {
        return own;
    };
    merged.with_origin(own.origin)
}

struct Sam {
    id: SmolStr,
    properties: Value,
}

impl Sam {
    /// The property at a dotted path, or null.
    fn get(&self, path: &str) -> Value {
        path.split('.').fold(self.properties.clone(), |value, key| field(&value, key))
    }

    /// A resource whose logical ID ends in `suffix`, with the space-separated properties `kept` under their own names.
    fn make<const N: usize>(&self, kind: &str, suffix: &str, kept: &str, more: [(&str, Value); N]) -> Draft {
        let fields = RESOURCE_FIELDS.into_iter().chain(kept.split_whitespace()).map(|key| (key, self.get(key)));
        let attributes =
            fields.chain(more).filter(|(_, value)| !value.is_null()).map(|(key, value)| (key.into(), value));
        Draft { kind: kind.into(), address: format_smolstr!("{}{suffix}", self.id), attributes: attributes.collect() }
    }

    fn reference(&self, suffix: &str, attribute: &str) -> Value {
        Value::reference(&format_smolstr!("{}{suffix}", self.id), attribute)
    }

    fn tags(&self) -> (&'static str, Value) {
        let pair = |(key, value): (SmolStr, Value)| object([("Value", value), ("Key", key.into())]);
        let listed = |tags: &Value| {
            if tags.as_object().is_some() { Value::list(tags.entries().map(pair)) } else { tags.clone() }
        };
        ("Tags", convert(&self.get("Tags"), &listed))
    }

    fn role_arn(&self) -> Value {
        or(self.get("Role"), self.reference("Role", "Arn"))
    }

    /// The role that SAM makes when none is named, if the user wrote any of it. Policy templates are not expanded.
    fn role(&self, service: &str) -> Option<Draft> {
        let (written, trust) = (self.get("Policies"), self.get("AssumeRolePolicyDocument"));
        let role = self.get("Role");
        if role.presence() == Some(true) || (written.is_null() && trust.is_null()) {
            return None;
        }
        let each = |make: &dyn Fn(&Value) -> Value| {
            convert(&written, &|policies| {
                let all: Vec<_> =
                    if policies.as_slice().is_some() { policies.items().collect() } else { vec![policies.clone()] };
                let made: Vec<_> =
                    all.iter().map(|policy| convert(policy, make)).filter(|made| !made.is_null()).collect();
                if made.is_empty() { Value::null() } else { Value::list(made) }
            })
        };
        let inline = each(&|policy| match policy.get("Statement") {
            Some(_) => {
                object([("PolicyDocument", policy.clone()), ("PolicyName", format!("{}RolePolicy", self.id).into())])
            }
            None => Value::null(),
        });
        let managed = each(&|policy| match policy.as_str() {
            Some(name) if !name.starts_with("arn:") => format!("arn:aws:iam::aws:policy/{name}").into(),
            _ if policy.as_object().is_some() => Value::null(),
            _ => policy.clone(),
        });
        let principal = object([("Service", service.into())]);
        let statement =
            object([("Effect", "Allow".into()), ("Action", "sts:AssumeRole".into()), ("Principal", principal)]);
        let trust = or(trust, object([("Version", "2012-10-17".into()), ("Statement", Value::list([statement]))]));
        let more = [
            ("AssumeRolePolicyDocument", trust),
            ("Policies", inline),
            ("ManagedPolicyArns", managed),
            ("Path", self.get("RolePath")),
            self.tags(),
        ];
        Some(self.make("AWS::IAM::Role", "Role", "PermissionsBoundary", more))
    }

    fn stage_suffix(&self, unnamed: &str) -> String {
        let name = self.get("StageName");
        let is_usable = |text: &&str| !name.origin.sensitive && text.chars().all(|c| c.is_ascii_alphanumeric());
        format!("{}Stage", name.as_str().filter(is_usable).unwrap_or(unnamed))
    }
}

fn function(sam: &Sam) -> Vec<Draft> {
    let kept = "Architectures CodeSigningConfigArn Description Environment EphemeralStorage FileSystemConfigs \
        FunctionName Handler ImageConfig KmsKeyArn Layers LoggingConfig MemorySize PackageType RecursiveLoop \
        ReservedConcurrentExecutions Runtime RuntimeManagementConfig SnapStart Timeout VpcConfig";
    let code = object([
        ("ZipFile", sam.get("InlineCode")),
        ("ImageUri", sam.get("ImageUri")),
        ("S3Bucket", sam.get("CodeUri.Bucket")),
        ("S3Key", sam.get("CodeUri.Key")),
        ("SourceKMSKeyArn", sam.get("SourceKMSKeyArn")),
    ]);
    let more = [
        ("Code", or(code, sam.get("CodeUri"))),
        ("Role", sam.role_arn()),
        ("TracingConfig", wrap("Mode", &sam.get("Tracing"))),
        (
            "DeadLetterConfig",
            convert(&sam.get("DeadLetterQueue"), &|queue| wrap("TargetArn", &field(queue, "TargetArn"))),
        ),
        sam.tags(),
    ];
    let url = (!sam.get("FunctionUrlConfig").is_null()).then(|| {
        let setting = |key: &'static str| (key, field(&sam.get("FunctionUrlConfig"), key));
        let more = [
            setting("AuthType"),
            setting("Cors"),
            setting("InvokeMode"),
            ("TargetFunctionArn", sam.reference("", "Ref")),
        ];
        sam.make("AWS::Lambda::Url", "Url", "", more)
    });
    let function = sam.make("AWS::Lambda::Function", "", kept, more);
    [Some(function), sam.role("lambda.amazonaws.com"), url].into_iter().flatten().collect()
}

fn rest_api(sam: &Sam) -> Vec<Draft> {
    let kept = "ApiKeySourceType BinaryMediaTypes Description DisableExecuteApiEndpoint FailOnWarnings \
        MinimumCompressionSize Mode Name";
    let endpoint = convert(&sam.get("EndpointConfiguration"), &|endpoint| {
        let kind = endpoint.get("Type").unwrap_or_else(|| endpoint.clone());
        object([("Types", Value::list([kind])), ("VpcEndpointIds", endpoint.get("VPCEndpointIds").unwrap_or_default())])
    });
    let more = [
        ("Body", sam.get("DefinitionBody")),
        ("BodyS3Location", sam.get("DefinitionUri")),
        ("EndpointConfiguration", endpoint),
        ("Policy", sam.get("Policy")),
        sam.tags(),
    ];
    let api = sam.make("AWS::ApiGateway::RestApi", "", kept, more);
    let kept = "AccessLogSetting CacheClusterEnabled CacheClusterSize CanarySetting MethodSettings StageName \
        TracingEnabled Variables";
    let more = [("RestApiId", sam.reference("", "Ref")), sam.tags()];
    let stage = sam.make("AWS::ApiGateway::Stage", &sam.stage_suffix(""), kept, more);
    let domain = (!sam.get("Domain").is_null()).then(|| {
        let settings = ["DomainName", "CertificateArn", "SecurityPolicy", "MutualTlsAuthentication"];
        sam.make(
            "AWS::ApiGateway::DomainName",
            "DomainName",
            "",
            settings.map(|key| (key, field(&sam.get("Domain"), key))),
        )
    });
    [api, stage].into_iter().chain(domain).collect()
}

fn http_api(sam: &Sam) -> Vec<Draft> {
    let kept = "CorsConfiguration Description DisableExecuteApiEndpoint FailOnWarnings Name Tags";
    let more = [
        ("ProtocolType", "HTTP".into()),
        ("Body", sam.get("DefinitionBody")),
        ("BodyS3Location", sam.get("DefinitionUri")),
    ];
    let api = sam.make("AWS::ApiGatewayV2::Api", "", kept, more);
    let kept = "AccessLogSettings DefaultRouteSettings RouteSettings StageVariables Tags";
    let more = [
        ("ApiId", sam.reference("", "Ref")),
        ("StageName", or(sam.get("StageName"), "$default".into())),
        ("AutoDeploy", true.into()),
    ];
    vec![api, sam.make("AWS::ApiGatewayV2::Stage", &sam.stage_suffix("ApiGatewayDefault"), kept, more)]
}

fn simple_table(sam: &Sam) -> Vec<Draft> {
    let kept = "PointInTimeRecoverySpecification ProvisionedThroughput SSESpecification TableName";
    let billing = sam.get("ProvisionedThroughput").is_null().then_some("PAY_PER_REQUEST");
    vec![sam.make("AWS::DynamoDB::Table", "", kept, [("BillingMode", billing.into()), sam.tags()])]
}

fn state_machine(sam: &Sam) -> Vec<Draft> {
    let more = [
        ("DefinitionS3Location", sam.get("DefinitionUri")),
        ("LoggingConfiguration", sam.get("Logging")),
        ("TracingConfiguration", sam.get("Tracing")),
        ("StateMachineName", sam.get("Name")),
        ("StateMachineType", sam.get("Type")),
        ("RoleArn", sam.role_arn()),
        sam.tags(),
    ];
    let machine = sam.make("AWS::StepFunctions::StateMachine", "", "Definition DefinitionSubstitutions", more);
    std::iter::once(machine).chain(sam.role("states.amazonaws.com")).collect()
}

fn layer(sam: &Sam) -> Vec<Draft> {
    let kept = "CompatibleArchitectures CompatibleRuntimes Description LayerName LicenseInfo";
    vec![sam.make("AWS::Lambda::LayerVersion", "", kept, [("Content", sam.get("ContentUri"))])]
}

fn graphql_api(sam: &Sam) -> Vec<Draft> {
    // SAM turns logging on unless it is told not to.
    let logging = convert(&or(sam.get("Logging"), true.into()), &|logging| match logging.to_bool() {
        Some(false) => Value::null(),
        _ => object([
            ("FieldLogLevel", or(field(logging, "FieldLogLevel"), "ALL".into())),
            (
                "CloudWatchLogsRoleArn",
                or(field(logging, "CloudWatchLogsRoleArn"), sam.reference("CloudWatchRole", "Arn")),
            ),
            ("ExcludeVerboseContent", field(logging, "ExcludeVerboseContent")),
        ]),
    });
    let provider = |provider: Value| wrap("AuthenticationType", &field(&provider, "Type"));
    let more = [
        ("AuthenticationType", sam.get("Auth.Type")),
        (
            "AdditionalAuthenticationProviders",
            convert(&sam.get("Auth.Additional"), &|all| Value::list(all.items().map(provider))),
        ),
        ("LogConfig", logging),
        sam.tags(),
    ];
    let kept = "IntrospectionConfig Name QueryDepthLimit ResolverCountLimit Visibility XrayEnabled";
    let cache = (!sam.get("Cache").is_null()).then(|| {
        let settings = ["ApiCachingBehavior", "AtRestEncryptionEnabled", "TransitEncryptionEnabled", "Ttl", "Type"];
        let mut cache = sam.make(
            "AWS::AppSync::ApiCache",
            "ApiCache",
            "",
            settings.map(|key| (key, field(&sam.get("Cache"), key))),
        );
        cache.attributes.push(("ApiId".into(), sam.reference("", "ApiId")));
        cache
    });
    std::iter::once(sam.make("AWS::AppSync::GraphQLApi", "", kept, more)).chain(cache).collect()
}

fn or(value: Value, fallback: Value) -> Value {
    if value.is_null() { fallback } else { value }
}

fn field(map: &Value, key: &str) -> Value {
    convert(map, &|map| match map.get(key) {
        None if map.is_unknown() => Value::derived_unknown(key, std::slice::from_ref(map)),
        found => found.unwrap_or_default(),
    })
}

fn wrap(key: &str, value: &Value) -> Value {
    convert(value, &|value| object([(key, value.clone())]))
}

/// A map of the entries that have a value, placed where the first is written. Null if none has.
fn object<const N: usize>(entries: [(&str, Value); N]) -> Value {
    let origin = Origin { sensitive: false, ..Origin::derived(entries.iter().map(|(_, value)| value)) };
    let present: Vec<_> = entries.into_iter().filter(|(_, value)| !value.is_null()).collect();
    if present.is_empty() { Value::null() } else { Value::object(present).with_origin(origin) }
}

/// Applies `change` to a value, or to each thing that an unknown condition may make it. Null stays null.
fn convert(value: &Value, change: &dyn Fn(&Value) -> Value) -> Value {
    let changed = match value.as_unknown().map(|unknown| &unknown.shape) {
        _ if value.is_null() => return Value::null(),
        Some(Shape::Either(options)) => {
            let options: Vec<_> = options.iter().map(|option| convert(&value.hand_down(option), change)).collect();
            if options.iter().all(Value::is_null) {
                return Value::null();
            }
            let inputs: Vec<_> = std::iter::once(value).chain(&options).cloned().collect();
            Value::shaped_unknown("one of", &inputs, Shape::Either(options))
        }
        _ => change(value),
    };
    value.hand_down(&changed)
}
