//! From the internet to a workload, and on from there.

use super::*;

fn group(name: &str, port: u16, peer: &str) -> String {
    let ingress =
        format!("ingress {{; protocol = \"tcp\"; from_port = {port}; to_port = {port}; {peer}; }}");
    let egress =
        "egress {; protocol = \"-1\"; from_port = 0; to_port = 0; cidr_blocks = [\"0.0.0.0/0\"]; }";
    resource(
        &format!("aws_security_group.{name}"),
        &format!("vpc_id = aws_vpc.main.id; {ingress}; {egress}"),
    )
}

const OPEN: &str = "cidr_blocks = [\"0.0.0.0/0\"]";

/// An administrator's instance in a public subnet, behind the group `web`.
fn host() -> String {
    [
        resource("aws_vpc.main", "cidr_block = \"10.0.0.0/16\""),
        resource("aws_internet_gateway.main", "vpc_id = aws_vpc.main.id"),
        resource("aws_subnet.front", "vpc_id = aws_vpc.main.id; map_public_ip_on_launch = true"),
        resource("aws_route_table.front", "vpc_id = aws_vpc.main.id"),
        resource("aws_route.out", "route_table_id = aws_route_table.front.id; gateway_id = aws_internet_gateway.main.id"),
        resource("aws_route_table_association.front", "subnet_id = aws_subnet.front.id; route_table_id = aws_route_table.front.id"),
        role("ops", "Service = \"ec2.amazonaws.com\""),
        managed("role.ops", ADMIN),
        resource("aws_iam_instance_profile.ops", "role = aws_iam_role.ops.name"),
        resource("aws_instance.host", "subnet_id = aws_subnet.front.id; iam_instance_profile = aws_iam_instance_profile.ops.name; vpc_security_group_ids = [aws_security_group.web.id]"),
    ]
    .concat()
}

fn from_internet(code: &[&str]) -> Vec<String> {
    to_administrator(&project(code), "internet")
}

#[test]
fn a_host_needs_an_address_a_route_an_open_group_and_an_acl_that_agrees() {
    let open = group("web", 443, OPEN);
    let reached = ["firm internet host ops administrator"];
    assert_eq!(from_internet(&[&host(), &open]), reached);

    let without_address = host().replace("map_public_ip_on_launch = true", "");
    assert_eq!(from_internet(&[&without_address, &open]), NONE);
    assert_eq!(
        from_internet(&[
            &without_address,
            &open,
            &resource("aws_eip.host", "instance = aws_instance.host.id")
        ]),
        reached
    );

    assert_eq!(
        from_internet(&[
            &host().replace(
                "gateway_id = aws_internet_gateway.main.id",
                "nat_gateway_id = \"nat-1\""
            ),
            &open
        ]),
        NONE
    );
    assert_eq!(
        from_internet(&[
            &host(),
            &group("web", 443, "cidr_blocks = [\"203.0.113.0/24\"]")
        ]),
        NONE
    );

    let list = resource(
        "aws_ec2_managed_prefix_list.all",
        "entry {; cidr = \"0.0.0.0/0\"; }",
    );
    assert_eq!(
        from_internet(&[
            &host(),
            &list,
            &group(
                "web",
                443,
                "prefix_list_ids = [aws_ec2_managed_prefix_list.all.id]"
            )
        ]),
        reached
    );

    let acl = |port: u16| {
        let entry = format!(
            "ingress {{; rule_no = 100; action = \"allow\"; protocol = \"tcp\"; cidr_block = \"0.0.0.0/0\"; from_port = {port}; to_port = {port}; }}"
        );
        resource(
            "aws_network_acl.front",
            &format!(
                "subnet_ids = [aws_subnet.front.id]; {entry}; {}",
                entry.replace("ingress", "egress")
            ),
        )
    };
    assert_eq!(from_internet(&[&host(), &open, &acl(443)]), reached);
    assert_eq!(from_internet(&[&host(), &open, &acl(80)]), NONE);
}

#[test]
fn a_load_balancer_passes_requests_on_unless_something_stops_them() {
    let code = [
        host().replace("map_public_ip_on_launch = true", ""),
        group("edge", 443, OPEN),
        group("web", 8080, "security_groups = [aws_security_group.edge.id]"),
        resource("aws_lb.edge", "internal = false; security_groups = [aws_security_group.edge.id]; subnets = [aws_subnet.front.id]"),
        resource("aws_lb_listener.tls", "load_balancer_arn = aws_lb.edge.arn; port = 443; default_action {; type = \"forward\"; target_group_arn = aws_lb_target_group.web.arn; }"),
        resource("aws_lb_target_group.web", "port = 8080"),
        resource("aws_lb_target_group_attachment.web", "target_group_arn = aws_lb_target_group.web.arn; target_id = aws_instance.host.id"),
    ]
    .concat();
    assert_eq!(
        from_internet(&[&code]),
        ["firm internet edge host ops administrator"]
    );

    let internal = code.replace("internal = false", "internal = true");
    assert_eq!(from_internet(&[&internal]), NONE);
    assert_eq!(
        from_internet(&[&code.replace("\nport = 443", "\nport = 8443")]),
        NONE
    );
    assert_eq!(
        from_internet(&[&code.replace(
            "default_action {",
            "default_action {\ntype = \"authenticate-oidc\"\n}\ndefault_action {"
        )]),
        NONE
    );

    let distribution = resource(
        "aws_cloudfront_distribution.cdn",
        "enabled = true; origin {; domain_name = aws_lb.edge.dns_name; }",
    );
    assert_eq!(
        from_internet(&[&internal, &distribution]),
        ["firm internet cdn edge host ops administrator"]
    );
}

#[test]
fn a_chain_goes_on_from_one_group_to_the_next() {
    let code = [
        host().replace("map_public_ip_on_launch = true", ""),
        group("edge", 443, OPEN),
        group("web", 22, "security_groups = [aws_security_group.edge.id]"),
        group(
            "data",
            5432,
            "security_groups = [aws_security_group.web.id]",
        ),
        resource(
            "aws_instance.front",
            "associate_public_ip_address = true; vpc_security_group_ids = [aws_security_group.edge.id]",
        ),
        resource(
            "aws_db_instance.orders",
            "vpc_security_group_ids = [aws_security_group.data.id]",
        ),
    ];
    let project = project(&[&code.concat().replace(&managed("role.ops", ADMIN), "")]);
    assert_eq!(
        chains(&project, &["--from", "internet"]),
        ["likely internet front host orders"]
    );
    assert_eq!(findings(&project), NONE);
}

fn api(authorization: &str, grant: &str) -> Project {
    let method = "rest_api_id = aws_api_gateway_rest_api.shop.id; resource_id = aws_api_gateway_rest_api.shop.root_resource_id; http_method = \"GET\"";
    project(&[
        &resource("aws_api_gateway_rest_api.shop", "name = \"shop\""),
        &resource(
            "aws_api_gateway_method.get",
            &format!("{method}; authorization = {authorization:?}"),
        ),
        &resource(
            "aws_api_gateway_integration.get",
            &format!("{method}; uri = aws_lambda_function.list.invoke_arn"),
        ),
        &resource("aws_lambda_function.list", "role = aws_iam_role.app.arn"),
        &resource("aws_dynamodb_table.orders", "name = \"orders\""),
        &role("app", LAMBDA),
        &inline("role.app", &[&allow("dynamodb:Query", grant)]),
    ])
}

#[test]
fn a_public_api_that_reads_its_own_table_is_no_finding() {
    let own = api("NONE", "aws_dynamodb_table.orders.arn");
    assert_eq!(
        chains(&own, &["--from", "internet"]),
        ["firm internet get list app orders"]
    );
    assert_eq!(findings(&own), NONE);

    assert_eq!(
        findings(&api("NONE", "\"*\"")),
        ["internet-to-data aws_iam_role.app"]
    );
    assert_eq!(findings(&api("AWS_IAM", "\"*\"")), NONE);
}

#[test]
fn a_service_of_the_serverless_framework_is_followed_from_its_events() {
    let service = "
service: shop
provider:
  name: aws
  iam:
    role:
      statements:
        - { Effect: Allow, Action: 'secretsmanager:GetSecretValue', Resource: '*' }
functions:
  list:
    handler: app.list
    events:
      - httpApi: GET /orders
";
    assert_eq!(
        findings(&Project::new(&[("serverless.yml", service)])).len(),
        1
    );
}

#[test]
fn a_file_system_in_another_vpc_is_reached_only_through_a_peering() {
    let rule = |direction, range| {
        format!(
            "{direction} {{; protocol = \"tcp\"; from_port = 2049; to_port = 2049; cidr_blocks = [\"{range}\"]; }}"
        )
    };
    let code = [
        resource("aws_vpc.a", ""),
        resource("aws_vpc.b", ""),
        resource("aws_security_group.a", &format!("vpc_id = aws_vpc.a.id; {}", rule("egress", "10.0.0.0/8"))),
        resource("aws_security_group.b", &format!("vpc_id = aws_vpc.b.id; {}", rule("ingress", "10.0.0.0/8"))),
        resource("aws_instance.tool", "vpc_security_group_ids = [aws_security_group.a.id]"),
        resource("aws_efs_file_system.files", ""),
        resource("aws_efs_mount_target.files", "file_system_id = aws_efs_file_system.files.id; security_groups = [aws_security_group.b.id]"),
    ]
    .concat();
    let peering = resource(
        "aws_vpc_peering_connection.ab",
        "vpc_id = aws_vpc.a.id; peer_vpc_id = aws_vpc.b.id",
    );

    let question = ["--from", "tool", "--to", "data"];
    assert!(chains(&project(&[&code]), &question).is_empty());
    assert_eq!(
        chains(&project(&[&code, &peering]), &question),
        ["possible tool files"]
    );
}

#[test]
fn a_host_that_cannot_answer_or_get_credentials_starts_no_path() {
    let open = group("web", 443, OPEN);
    let with = |written: &str, more: &str| host().replace(written, &format!("{written}\n{more}"));

    let narrow_route = with(
        "gateway_id = aws_internet_gateway.main.id",
        "destination_cidr_block = \"203.0.113.0/24\"",
    );
    assert_eq!(from_internet(&[&narrow_route, &open]), NONE);

    let no_metadata = with(
        "iam_instance_profile = aws_iam_instance_profile.ops.name",
        "metadata_options { http_endpoint = \"disabled\" }",
    );
    assert_eq!(from_internet(&[&no_metadata, &open]), NONE);

    let inward = "ingress {; rule_no = 1; action = \"allow\"; protocol = \"-1\"; cidr_block = \"0.0.0.0/0\"; from_port = 0; to_port = 0; }";
    let one_way = resource(
        "aws_network_acl.front",
        &format!("subnet_ids = [aws_subnet.front.id]; {inward}"),
    );
    assert_eq!(from_internet(&[&host(), &open, &one_way]), NONE);

    let ipv6 = group("web", 443, "ipv6_cidr_blocks = [\"::/0\"]");
    let dual_stack = with(
        "map_public_ip_on_launch = true",
        "ipv6_cidr_block = \"2001:db8::/64\"",
    );
    assert_eq!(from_internet(&[&host(), &ipv6]), NONE);
    assert_eq!(from_internet(&[&dual_stack, &ipv6]).len(), 1);
}
