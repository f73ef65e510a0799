## What the examples of these types need besides their required arguments: to deploy, to be of use, or to pass a scan.
## A line `# TYPE…` starts each. Variables are declared for it: a plural name is a list, and any other a string.

# aws_acm_certificate
resource "aws_acm_certificate" "example" {
  domain_name       = var.domain_name
  validation_method = "DNS"

  lifecycle {
    create_before_destroy = true
  }
}

# aws_api_gateway_method
resource "aws_api_gateway_method" "example" {
  http_method          = "GET"
  authorization        = "AWS_IAM"
  request_validator_id = var.request_validator_id
}

# aws_api_gateway_stage
resource "aws_api_gateway_stage" "example" {
  access_log_settings {
    destination_arn = var.log_group_arn
    format          = jsonencode({ requestId = "$context.requestId", status = "$context.status" })
  }
}

# aws_apigatewayv2_route
resource "aws_apigatewayv2_route" "example" {
  route_key          = "GET /example"
  authorization_type = "AWS_IAM"
  target             = "integrations/${var.integration_id}"
}

# aws_apigatewayv2_stage
resource "aws_apigatewayv2_stage" "example" {
  access_log_settings {
    destination_arn = var.log_group_arn
    format          = jsonencode({ requestId = "$context.requestId", status = "$context.status" })
  }

  default_route_settings {
    throttling_burst_limit = 100
    throttling_rate_limit  = 50
  }
}

# aws_appautoscaling_policy
resource "aws_appautoscaling_policy" "example" {
  policy_type        = "TargetTrackingScaling"
  service_namespace  = "ecs"
  scalable_dimension = "ecs:service:DesiredCount"

  target_tracking_scaling_policy_configuration {
    target_value = 70

    predefined_metric_specification {
      predefined_metric_type = "ECSServiceAverageCPUUtilization"
    }
  }
}

# aws_autoscaling_group
resource "aws_autoscaling_group" "example" {
  min_size            = 1
  max_size            = 2
  vpc_zone_identifier = var.subnet_ids

  launch_template {
    id = var.launch_template_id
  }
}

# aws_backup_selection
resource "aws_backup_selection" "example" {
  resources = var.resource_arns
}

# aws_backup_vault
resource "aws_backup_vault" "example" {
  kms_key_arn = var.kms_key_arn
}

# aws_budgets_budget
resource "aws_budgets_budget" "example" {
  budget_type  = "COST"
  time_unit    = "MONTHLY"
  limit_amount = var.limit_amount
  limit_unit   = "USD"
}

# aws_cloudfront_distribution
resource "aws_cloudfront_distribution" "example" {
  enabled             = true
  default_root_object = "index.html"
  web_acl_id          = var.web_acl_arn

  origin {
    origin_id                = "bucket"
    domain_name              = var.bucket_regional_domain_name
    origin_access_control_id = var.origin_access_control_id
  }

  default_cache_behavior {
    target_origin_id           = "bucket"
    viewer_protocol_policy     = "redirect-to-https"
    allowed_methods            = ["GET", "HEAD"]
    cached_methods             = ["GET", "HEAD"]
    cache_policy_id            = var.cache_policy_id
    response_headers_policy_id = var.response_headers_policy_id
  }

  restrictions {
    geo_restriction {
      restriction_type = "none"
    }
  }

  viewer_certificate {
    acm_certificate_arn      = var.certificate_arn
    ssl_support_method       = "sni-only"
    minimum_protocol_version = "TLSv1.2_2021"
  }

  logging_config {
    bucket = var.log_bucket_domain_name
  }
}

# aws_cloudtrail
resource "aws_cloudtrail" "example" {
  kms_key_id                 = var.kms_key_arn
  cloud_watch_logs_group_arn = "${var.log_group_arn}:*"
  cloud_watch_logs_role_arn  = var.log_role_arn
}

# aws_cloudwatch_event_rule
resource "aws_cloudwatch_event_rule" "example" {
  schedule_expression = "rate(1 hour)"
}

# aws_cloudwatch_log_group
resource "aws_cloudwatch_log_group" "example" {
  retention_in_days = 365
  kms_key_id        = var.kms_key_arn
}

# aws_cloudwatch_metric_alarm
resource "aws_cloudwatch_metric_alarm" "example" {
  namespace           = "AWS/EC2"
  metric_name         = "CPUUtilization"
  dimensions          = { InstanceId = var.instance_id }
  statistic           = "Average"
  period              = 300
  evaluation_periods  = 2
  comparison_operator = "GreaterThanThreshold"
  threshold           = 80
  alarm_actions       = [var.topic_arn]
}

# aws_codebuild_project
resource "aws_codebuild_project" "example" {
  encryption_key = var.kms_key_arn

  source {
    type = "CODEPIPELINE"
  }

  artifacts {
    type = "CODEPIPELINE"
  }

  environment {
    type         = "LINUX_CONTAINER"
    compute_type = "BUILD_GENERAL1_SMALL"
    image        = var.image
  }
}

# aws_db_instance
resource "aws_db_instance" "example" {
  identifier                  = "example"
  engine                      = "postgres"
  instance_class              = "db.t4g.medium"
  allocated_storage           = 20
  username                    = var.username
  manage_master_user_password = true
  db_subnet_group_name        = var.subnet_group_name
  vpc_security_group_ids      = var.security_group_ids
  parameter_group_name        = var.parameter_group_name
  storage_encrypted           = true
  kms_key_id                  = var.kms_key_arn
  final_snapshot_identifier   = "example-final"
}

# aws_dynamodb_table
resource "aws_dynamodb_table" "example" {
  billing_mode = "PAY_PER_REQUEST"
  hash_key     = "id"

  attribute {
    name = "id"
    type = "S"
  }

  server_side_encryption {
    enabled     = true
    kms_key_arn = var.kms_key_arn
  }
}

# aws_ebs_volume
resource "aws_ebs_volume" "example" {
  size       = 20
  type       = "gp3"
  encrypted  = true
  kms_key_id = var.kms_key_arn
}

# aws_ecr_repository
resource "aws_ecr_repository" "example" {
  encryption_configuration {
    encryption_type = "KMS"
    kms_key         = var.kms_key_arn
  }
}

# aws_ecs_service
resource "aws_ecs_service" "example" {
  cluster         = var.cluster_arn
  task_definition = var.task_definition_arn
  launch_type     = "FARGATE"
  desired_count   = 2

  network_configuration {
    subnets         = var.subnet_ids
    security_groups = var.security_group_ids
  }
}

# aws_ecs_task_definition
resource "aws_ecs_task_definition" "example" {
  family                   = "example"
  requires_compatibilities = ["FARGATE"]
  network_mode             = "awsvpc"
  cpu                      = 256
  memory                   = 512
  execution_role_arn       = var.execution_role_arn

  container_definitions = jsonencode([{
    name                   = "app"
    image                  = var.image
    user                   = "1000"
    readonlyRootFilesystem = true
    logConfiguration = {
      logDriver = "awslogs"
      options = {
        awslogs-group         = var.log_group_name
        awslogs-region        = var.region
        awslogs-stream-prefix = "app"
      }
    }
  }])
}

# aws_efs_file_system
resource "aws_efs_file_system" "example" {
  encrypted  = true
  kms_key_id = var.kms_key_arn
}

# aws_efs_mount_target
resource "aws_efs_mount_target" "example" {
  security_groups = var.security_group_ids
}

# aws_eip
resource "aws_eip" "example" {
  domain = "vpc"
}

# aws_eks_cluster
resource "aws_eks_cluster" "example" {
  vpc_config {
    subnet_ids              = var.subnet_ids
    endpoint_private_access = true
    endpoint_public_access  = false
  }

  encryption_config {
    resources = ["secrets"]

    provider {
      key_arn = var.kms_key_arn
    }
  }
}

# aws_elasticache_replication_group
resource "aws_elasticache_replication_group" "example" {
  engine                     = "valkey"
  node_type                  = "cache.t4g.small"
  num_cache_clusters         = 2
  automatic_failover_enabled = true
  subnet_group_name          = var.subnet_group_name
  security_group_ids         = var.security_group_ids
  user_group_ids             = var.user_group_ids
  transit_encryption_enabled = true
  at_rest_encryption_enabled = true
  kms_key_id                 = var.kms_key_arn
}

# aws_flow_log
resource "aws_flow_log" "example" {
  vpc_id               = var.vpc_id
  traffic_type         = "ALL"
  log_destination_type = "s3"
  log_destination      = var.log_bucket_arn
}

# aws_iam_instance_profile
resource "aws_iam_instance_profile" "example" {
  role = var.role_name
}

# aws_iam_policy aws_iam_role_policy aws_iam_user_policy aws_iam_group_policy
resource "aws_iam_policy" "example" {
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect   = "Allow"
      Action   = ["s3:GetObject"]
      Resource = "arn:aws:s3:::${var.bucket_name}/*"
    }]
  })
}

# aws_iam_role
resource "aws_iam_role" "example" {
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Principal = { Service = "lambda.amazonaws.com" }
      Action    = "sts:AssumeRole"
    }]
  })
}

# aws_instance
resource "aws_instance" "example" {
  ami                    = var.ami_id
  instance_type          = "t3.micro"
  subnet_id              = var.subnet_id
  vpc_security_group_ids = var.security_group_ids
  iam_instance_profile   = var.instance_profile_name
}

# aws_internet_gateway
resource "aws_internet_gateway" "example" {
  vpc_id = var.vpc_id
}

# aws_kinesis_firehose_delivery_stream
resource "aws_kinesis_firehose_delivery_stream" "example" {
  destination = "extended_s3"

  extended_s3_configuration {
    bucket_arn = var.bucket_arn
    role_arn   = var.role_arn
  }

  server_side_encryption {
    enabled  = true
    key_type = "CUSTOMER_MANAGED_CMK"
    key_arn  = var.kms_key_arn
  }
}

# aws_kinesis_stream
resource "aws_kinesis_stream" "example" {
  shard_count     = 1
  encryption_type = "KMS"
  kms_key_id      = var.kms_key_arn
}

# aws_kms_alias
resource "aws_kms_alias" "example" {
  name = "alias/example"
}

# aws_lambda_event_source_mapping
resource "aws_lambda_event_source_mapping" "example" {
  event_source_arn = var.queue_arn
}

# aws_lambda_function
resource "aws_lambda_function" "example" {
  role     = var.role_arn
  runtime  = "python3.13"
  handler  = "main.handler"
  filename = var.zip_file
}

# aws_lambda_permission
resource "aws_lambda_permission" "example" {
  action     = "lambda:InvokeFunction"
  principal  = "events.amazonaws.com"
  source_arn = var.rule_arn
}

# aws_launch_template
resource "aws_launch_template" "example" {
  image_id               = var.ami_id
  instance_type          = "t3.micro"
  vpc_security_group_ids = var.security_group_ids
}

# aws_lb aws_alb
resource "aws_lb" "example" {
  load_balancer_type = "application"
  internal           = true
  subnets            = var.subnet_ids
  security_groups    = var.security_group_ids

  access_logs {
    bucket  = var.log_bucket_name
    enabled = true
  }
}

# aws_lb_listener aws_alb_listener
resource "aws_lb_listener" "example" {
  port            = 443
  protocol        = "HTTPS"
  ssl_policy      = "ELBSecurityPolicy-TLS13-1-2-Res-2021-06"
  certificate_arn = var.certificate_arn

  default_action {
    type             = "forward"
    target_group_arn = var.target_group_arn
  }
}

# aws_lb_listener_rule aws_alb_listener_rule
resource "aws_lb_listener_rule" "example" {
  condition {
    path_pattern {
      values = ["/example/*"]
    }
  }

  action {
    type             = "forward"
    target_group_arn = var.target_group_arn
  }
}

# aws_lb_target_group aws_alb_target_group
resource "aws_lb_target_group" "example" {
  vpc_id   = var.vpc_id
  port     = 443
  protocol = "HTTPS"

  health_check {
    protocol = "HTTPS"
    path     = "/"
  }
}

# aws_nat_gateway
resource "aws_nat_gateway" "example" {
  subnet_id     = var.subnet_id
  allocation_id = var.allocation_id
}

# aws_rds_cluster
resource "aws_rds_cluster" "example" {
  cluster_identifier              = "example"
  engine                          = "aurora-postgresql"
  master_username                 = var.username
  manage_master_user_password     = true
  db_subnet_group_name            = var.subnet_group_name
  vpc_security_group_ids          = var.security_group_ids
  db_cluster_parameter_group_name = var.parameter_group_name
  storage_encrypted               = true
  kms_key_id                      = var.kms_key_arn
  final_snapshot_identifier       = "example-final"
}

# aws_rds_cluster_instance
resource "aws_rds_cluster_instance" "example" {
  engine         = "aurora-postgresql"
  instance_class = "db.t4g.medium"
}

# aws_route
resource "aws_route" "example" {
  destination_cidr_block = var.destination_cidr_block
  nat_gateway_id         = var.nat_gateway_id
}

# aws_route53_health_check
resource "aws_route53_health_check" "example" {
  type = "HTTPS"
  fqdn = var.domain_name
  port = 443
}

# aws_route53_record
resource "aws_route53_record" "example" {
  name    = var.record_name
  type    = "CNAME"
  ttl     = 300
  records = [var.target_name]
}

# aws_route53_zone
resource "aws_route53_zone" "example" {
  name = var.domain_name
}

# aws_route_table_association
resource "aws_route_table_association" "example" {
  subnet_id = var.subnet_id
}

# aws_s3_bucket
resource "aws_s3_bucket" "example" {
  bucket = var.bucket_name
}

resource "aws_s3_bucket_server_side_encryption_configuration" "example" {
  bucket = aws_s3_bucket.example.id

  rule {
    bucket_key_enabled = true

    apply_server_side_encryption_by_default {
      sse_algorithm     = "aws:kms"
      kms_master_key_id = var.kms_key_arn
    }
  }
}

resource "aws_s3_bucket_logging" "example" {
  bucket        = aws_s3_bucket.example.id
  target_bucket = var.log_bucket_name
  target_prefix = "example/"
}

# aws_s3_bucket_acl
resource "aws_s3_bucket_acl" "example" {
  acl = "private"
}

# aws_s3_bucket_lifecycle_configuration
resource "aws_s3_bucket_lifecycle_configuration" "example" {
  rule {
    id     = "clean-up"
    status = "Enabled"

    filter {}

    noncurrent_version_expiration {
      noncurrent_days = 90
    }

    abort_incomplete_multipart_upload {
      days_after_initiation = 7
    }
  }
}

# aws_s3_bucket_notification
resource "aws_s3_bucket_notification" "example" {
  eventbridge = true
}

# aws_s3_bucket_ownership_controls
resource "aws_s3_bucket_ownership_controls" "example" {
  rule {
    object_ownership = "BucketOwnerEnforced"
  }
}

# aws_s3_bucket_policy
resource "aws_s3_bucket_policy" "example" {
  bucket = var.bucket_name

  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Deny"
      Principal = "*"
      Action    = "s3:*"
      Resource  = ["arn:aws:s3:::${var.bucket_name}", "arn:aws:s3:::${var.bucket_name}/*"]
      Condition = { Bool = { "aws:SecureTransport" = "false" } }
    }]
  })
}

# aws_s3_bucket_public_access_block aws_s3_account_public_access_block
resource "aws_s3_bucket_public_access_block" "example" {
  block_public_acls       = true
  block_public_policy     = true
  ignore_public_acls      = true
  restrict_public_buckets = true
}

# aws_s3_bucket_server_side_encryption_configuration
resource "aws_s3_bucket_server_side_encryption_configuration" "example" {
  rule {
    bucket_key_enabled = true

    apply_server_side_encryption_by_default {
      sse_algorithm     = "aws:kms"
      kms_master_key_id = var.kms_key_arn
    }
  }
}

# aws_s3_bucket_versioning
resource "aws_s3_bucket_versioning" "example" {
  versioning_configuration {
    status = "Enabled"
  }
}

# aws_s3_bucket_website_configuration
resource "aws_s3_bucket_website_configuration" "example" {
  index_document {
    suffix = "index.html"
  }
}

# aws_s3_object
resource "aws_s3_object" "example" {
  source = var.source_file
}

# aws_secretsmanager_secret
resource "aws_secretsmanager_secret" "example" {
  kms_key_id = var.kms_key_arn
}

# aws_secretsmanager_secret_version
resource "aws_secretsmanager_secret_version" "example" {
  secret_string_wo         = var.secret
  secret_string_wo_version = 1
}

# aws_security_group
resource "aws_security_group" "example" {
  description = "Example service"
  vpc_id      = var.vpc_id
}

# aws_security_group_rule
resource "aws_security_group_rule" "example" {
  description              = "HTTPS from clients"
  type                     = "ingress"
  protocol                 = "tcp"
  from_port                = 443
  to_port                  = 443
  source_security_group_id = var.client_security_group_id
}

# aws_sfn_state_machine
resource "aws_sfn_state_machine" "example" {
  definition = jsonencode({ StartAt = "Done", States = { Done = { Type = "Succeed" } } })

  logging_configuration {
    level           = "ERROR"
    log_destination = "${var.log_group_arn}:*"
  }
}

# aws_sns_topic aws_sqs_queue
resource "aws_sns_topic" "example" {
  kms_master_key_id = var.kms_key_arn
}

# aws_sns_topic_policy
resource "aws_sns_topic_policy" "example" {
  arn = var.topic_arn

  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Principal = { AWS = var.publisher_role_arn }
      Action    = "sns:Publish"
      Resource  = var.topic_arn
      }, {
      Effect    = "Deny"
      Principal = "*"
      Action    = "sns:Publish"
      Resource  = var.topic_arn
      Condition = { Bool = { "aws:SecureTransport" = "false" } }
    }]
  })
}

# aws_sns_topic_subscription
resource "aws_sns_topic_subscription" "example" {
  protocol = "sqs"
  endpoint = var.queue_arn
}

# aws_sqs_queue_policy
resource "aws_sqs_queue_policy" "example" {
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Principal = { Service = "sns.amazonaws.com" }
      Action    = "sqs:SendMessage"
      Resource  = var.queue_arn
      Condition = { ArnEquals = { "aws:SourceArn" = var.topic_arn } }
      }, {
      Effect    = "Deny"
      Principal = "*"
      Action    = "sqs:*"
      Resource  = var.queue_arn
      Condition = { Bool = { "aws:SecureTransport" = "false" } }
    }]
  })
}

# aws_ssm_parameter
resource "aws_ssm_parameter" "example" {
  type             = "SecureString"
  key_id           = var.kms_key_arn
  value_wo         = var.secret
  value_wo_version = 1
}

# aws_subnet
resource "aws_subnet" "example" {
  cidr_block        = var.cidr_block
  availability_zone = var.availability_zone
}

# aws_vpc
resource "aws_vpc" "example" {
  cidr_block = var.cidr_block
}

resource "aws_flow_log" "example" {
  vpc_id               = aws_vpc.example.id
  traffic_type         = "ALL"
  log_destination_type = "s3"
  log_destination      = var.log_bucket_arn

  tags = { Environment = "example" }
}

# aws_vpc_endpoint
resource "aws_vpc_endpoint" "example" {
  service_name       = var.service_name
  vpc_endpoint_type  = "Interface"
  subnet_ids         = var.subnet_ids
  security_group_ids = var.security_group_ids
}

# aws_vpc_security_group_ingress_rule aws_vpc_security_group_egress_rule
resource "aws_vpc_security_group_ingress_rule" "example" {
  description                  = "HTTPS with the peer"
  ip_protocol                  = "tcp"
  from_port                    = 443
  to_port                      = 443
  referenced_security_group_id = var.peer_security_group_id
}

# aws_wafv2_web_acl
resource "aws_wafv2_web_acl" "example" {
  name  = "example"
  scope = "REGIONAL"

  default_action {
    allow {}
  }

  rule {
    name     = "known-bad-inputs"
    priority = 1

    override_action {
      none {}
    }

    statement {
      managed_rule_group_statement {
        vendor_name = "AWS"
        name        = "AWSManagedRulesKnownBadInputsRuleSet"
      }
    }

    visibility_config {
      metric_name                = "known-bad-inputs"
      cloudwatch_metrics_enabled = true
      sampled_requests_enabled   = true
    }
  }

  visibility_config {
    metric_name                = "example"
    cloudwatch_metrics_enabled = true
    sampled_requests_enabled   = true
  }
}

resource "aws_wafv2_web_acl_logging_configuration" "example" {
  resource_arn            = aws_wafv2_web_acl.example.arn
  log_destination_configs = [var.log_group_arn]
}

# data.aws_ami
data "aws_ami" "example" {
  most_recent = true
  owners      = ["amazon"]

  filter {
    name   = "name"
    values = ["al2023-ami-2023.*-x86_64"]
  }
}

# data.aws_iam_policy_document
data "aws_iam_policy_document" "example" {
  statement {
    actions   = ["s3:GetObject"]
    resources = ["arn:aws:s3:::${var.bucket_name}/*"]
  }
}

# provider.aws
provider "aws" {
  region = var.region
}

# aws_cloudformation_stack aws_cloudformation_stack_set
resource "aws_cloudformation_stack" "example" {
  template_url = var.template_url
}

# aws_elasticache_cluster
resource "aws_elasticache_cluster" "example" {
  engine                     = "memcached"
  node_type                  = "cache.t4g.small"
  num_cache_nodes            = 1
  subnet_group_name          = var.subnet_group_name
  security_group_ids         = var.security_group_ids
  transit_encryption_enabled = true
}

# aws_emr_cluster
resource "aws_emr_cluster" "example" {
  security_configuration = var.security_configuration_name

  ec2_attributes {
    subnet_id        = var.subnet_id
    instance_profile = var.instance_profile_arn
  }

  master_instance_group {
    instance_type = "m5.xlarge"
  }
}

# aws_glacier_vault_lock
resource "aws_glacier_vault_lock" "example" {
  # Once the lock is complete, its policy can never be changed or removed.
  complete_lock = var.complete_lock
}

# aws_glue_data_catalog_encryption_settings
resource "aws_glue_data_catalog_encryption_settings" "example" {
  data_catalog_encryption_settings {
    encryption_at_rest {
      catalog_encryption_mode = "SSE-KMS"
      sse_aws_kms_key_id      = var.kms_key_arn
    }

    connection_password_encryption {
      return_connection_password_encrypted = true
      aws_kms_key_id                       = var.kms_key_arn
    }
  }
}

# aws_glue_security_configuration
resource "aws_glue_security_configuration" "example" {
  encryption_configuration {
    cloudwatch_encryption {
      cloudwatch_encryption_mode = "SSE-KMS"
      kms_key_arn                = var.kms_key_arn
    }

    job_bookmarks_encryption {
      job_bookmarks_encryption_mode = "CSE-KMS"
      kms_key_arn                   = var.kms_key_arn
    }

    s3_encryption {
      s3_encryption_mode = "SSE-KMS"
      kms_key_arn        = var.kms_key_arn
    }
  }
}

# aws_msk_cluster
resource "aws_msk_cluster" "example" {
  client_authentication {
    sasl {
      iam = true
    }
  }
}

# aws_mskconnect_connector
resource "aws_mskconnect_connector" "example" {
  kafka_cluster_client_authentication {
    authentication_type = "IAM"
  }

  kafka_cluster_encryption_in_transit {
    encryption_type = "TLS"
  }
}

# aws_networkfirewall_firewall_policy
resource "aws_networkfirewall_firewall_policy" "example" {
  firewall_policy {
    stateless_default_actions          = ["aws:forward_to_sfe"]
    stateless_fragment_default_actions = ["aws:forward_to_sfe"]

    stateful_rule_group_reference {
      resource_arn = var.rule_group_arn
    }
  }
}

# aws_opensearch_domain aws_elasticsearch_domain
resource "aws_opensearch_domain" "example" {
  ebs_options {
    ebs_enabled = true
    volume_size = 20
  }

  vpc_options {
    subnet_ids         = [var.subnet_id]
    security_group_ids = var.security_group_ids
  }

  encrypt_at_rest {
    enabled    = true
    kms_key_id = var.kms_key_arn
  }

  advanced_security_options {
    enabled = true

    master_user_options {
      master_user_arn = var.administrator_role_arn
    }
  }

  log_publishing_options {
    log_type                 = "AUDIT_LOGS"
    cloudwatch_log_group_arn = var.log_group_arn
  }
}

# aws_organizations_organization
resource "aws_organizations_organization" "example" {
  feature_set          = "ALL"
  enabled_policy_types = ["SERVICE_CONTROL_POLICY"]
}

# aws_sagemaker_notebook_instance
resource "aws_sagemaker_notebook_instance" "example" {
  instance_type          = "ml.t3.medium"
  direct_internet_access = "Disabled"
  subnet_id              = var.subnet_id
  security_groups        = var.security_group_ids
}

# aws_transfer_server aws_transfer_connector
resource "aws_transfer_server" "example" {
  logging_role = var.logging_role_arn
}

# aws_waf_web_acl
resource "aws_waf_web_acl" "example" {
  rules {
    rule_id  = var.rule_id
    priority = 1

    action {
      type = "BLOCK"
    }
  }
}

# aws_wafregional_web_acl
resource "aws_wafregional_web_acl" "example" {
  rule {
    rule_id  = var.rule_id
    priority = 1

    action {
      type = "BLOCK"
    }
  }
}

# aws_workspaces_workspace
resource "aws_workspaces_workspace" "example" {
  root_volume_encryption_enabled = true
  user_volume_encryption_enabled = true
  volume_encryption_key          = var.kms_key_arn
}

# aws_appsync_graphql_api
resource "aws_appsync_graphql_api" "example" {
  authentication_type = "AWS_IAM"
}

# aws_bedrockagentcore_api_key_credential_provider
resource "aws_bedrockagentcore_api_key_credential_provider" "example" {
  api_key_wo         = var.api_key
  api_key_wo_version = 1
}

# aws_cloudformation_type
resource "aws_cloudformation_type" "example" {
  type_name = var.type_name
}

# aws_cloudwatch_log_delivery_destination
resource "aws_cloudwatch_log_delivery_destination" "example" {
  delivery_destination_configuration {
    destination_resource_arn = var.log_group_arn
  }
}

# aws_cognito_managed_login_branding
resource "aws_cognito_managed_login_branding" "example" {
  use_cognito_provided_values = true
}

# aws_directory_service_directory
resource "aws_directory_service_directory" "example" {
  name = var.domain_name
}

# aws_directory_service_region
resource "aws_directory_service_region" "example" {
  region_name = var.region_name
}

# aws_dms_endpoint
resource "aws_dms_endpoint" "example" {
  engine_name = "postgres"
  ssl_mode    = "require"
}

# aws_elb
resource "aws_elb" "example" {
  internal = true
  subnets  = var.subnet_ids

  listener {
    lb_protocol        = "https"
    lb_port            = 443
    instance_protocol  = "https"
    instance_port      = 443
    ssl_certificate_id = var.certificate_arn
  }
}

resource "aws_lb_ssl_negotiation_policy" "example" {
  name          = "example"
  load_balancer = aws_elb.example.id
  lb_port       = 443

  attribute {
    name  = "Reference-Security-Policy"
    value = "ELBSecurityPolicy-TLS-1-2-2017-01"
  }
}

# aws_lakeformation_opt_in
resource "aws_lakeformation_opt_in" "example" {
  principal {
    data_lake_principal_identifier = var.principal_arn
  }

  resource_data {
    database {
      name = var.database_name
    }
  }
}

# aws_odb_cloud_vm_cluster aws_odb_cloud_autonomous_vm_cluster
resource "aws_odb_cloud_vm_cluster" "example" {
  odb_network_id                  = var.odb_network_id
  cloud_exadata_infrastructure_id = var.infrastructure_id
}

# aws_odb_network_peering_connection
resource "aws_odb_network_peering_connection" "example" {
  odb_network_id = var.odb_network_id
}

# aws_paymentcryptography_key_alias
resource "aws_paymentcryptography_key_alias" "example" {
  alias_name = "alias/example"
}

# aws_s3control_directory_bucket_access_point_scope
resource "aws_s3control_directory_bucket_access_point_scope" "example" {
  name = var.access_point_name
}

# aws_transfer_host_key
resource "aws_transfer_host_key" "example" {
  host_key_body_wo = var.private_key
}

# aws_appfabric_ingestion_destination
resource "aws_appfabric_ingestion_destination" "example" {
  destination_configuration {
    audit_log {
      destination {
        s3_bucket {
          bucket_name = var.bucket_name
        }
      }
    }
  }
}

# aws_bedrockagentcore_gateway
resource "aws_bedrockagentcore_gateway" "example" {
  authorizer_type = "AWS_IAM"
}

# aws_lakeformation_data_cells_filter
resource "aws_lakeformation_data_cells_filter" "example" {
  table_data {
    name             = "example"
    table_catalog_id = var.catalog_id
    database_name    = var.database_name
    table_name       = var.table_name
    column_names     = var.column_names

    row_filter {
      filter_expression = var.filter_expression
    }
  }
}

# aws_networkfirewall_tls_inspection_configuration
resource "aws_networkfirewall_tls_inspection_configuration" "example" {
  tls_inspection_configuration {
    server_certificate_configuration {
      certificate_authority_arn = var.certificate_authority_arn

      scope {
        protocols = [6]

        destination {
          address_definition = var.cidr_block
        }
      }
    }
  }
}

# aws_quicksight_refresh_schedule
resource "aws_quicksight_refresh_schedule" "example" {
  schedule {
    refresh_type = "FULL_REFRESH"

    schedule_frequency {
      interval = "HOURLY"
    }
  }
}

# aws_rekognition_stream_processor
resource "aws_rekognition_stream_processor" "example" {
  output {
    kinesis_data_stream {
      arn = var.data_stream_arn
    }
  }

  settings {
    face_search {
      collection_id = var.collection_id
    }
  }
}

# data.aws_appconfig_application data.aws_cloudfront_response_headers_policy data.aws_datazone_domain data.aws_opensearchserverless_collection data.aws_outposts_site data.aws_servicecatalogappregistry_attribute_group
data "aws_appconfig_application" "example" {
  name = var.name
}

# data.aws_cloudfront_connection_group data.aws_cloudfront_distribution_tenant data.aws_ec2_service_link_virtual_interface
data "aws_cloudfront_connection_group" "example" {
  id = var.id
}

# data.aws_synthetics_runtime_version
data "aws_synthetics_runtime_version" "example" {
  latest = true
}

# aws_apigatewayv2_routing_rule
resource "aws_apigatewayv2_routing_rule" "example" {
  condition {
    match_base_paths {
      any_of = ["example"]
    }
  }
}

# aws_appsync_api
resource "aws_appsync_api" "example" {
  event_config {
    auth_provider {
      auth_type = "AWS_IAM"
    }

    connection_auth_mode {
      auth_type = "AWS_IAM"
    }

    default_publish_auth_mode {
      auth_type = "AWS_IAM"
    }

    default_subscribe_auth_mode {
      auth_type = "AWS_IAM"
    }
  }
}
