## What the examples of these types need besides their required properties: to deploy, to be of use, or to pass a scan.
## A line `# TYPE…` starts the properties of each. Other resources follow a line `---`. Parameters are declared for it.

# AWS::ApiGateway::Method
HttpMethod: GET
AuthorizationType: AWS_IAM
RequestValidatorId: !Ref RequestValidatorId
Integration:
  Type: MOCK

# AWS::ApiGateway::RestApi
Name: example

# AWS::ApiGateway::Stage
StageName: example
DeploymentId: !Ref DeploymentId
AccessLogSetting:
  DestinationArn: !Ref LogGroupArn
  Format: $context.requestId $context.status

# AWS::AutoScaling::AutoScalingGroup
MinSize: "1"
MaxSize: "2"
VPCZoneIdentifier: !Ref SubnetIds
LaunchTemplate:
  LaunchTemplateId: !Ref LaunchTemplateId
  Version: !Ref LaunchTemplateVersion

# AWS::CertificateManager::Certificate
DomainName: !Ref DomainName
ValidationMethod: DNS

# AWS::CloudFormation::Stack
TemplateURL: !Ref TemplateUrl

# AWS::CloudFront::Distribution
DistributionConfig:
  Enabled: true
  DefaultRootObject: index.html
  WebACLId: !Ref WebAclArn
  Origins:
    - Id: bucket
      DomainName: !Ref BucketRegionalDomainName
      OriginAccessControlId: !Ref OriginAccessControlId
      S3OriginConfig:
        OriginAccessIdentity: ""
  DefaultCacheBehavior:
    TargetOriginId: bucket
    ViewerProtocolPolicy: redirect-to-https
    CachePolicyId: !Ref CachePolicyId
    ResponseHeadersPolicyId: !Ref ResponseHeadersPolicyId
  ViewerCertificate:
    AcmCertificateArn: !Ref CertificateArn
    SslSupportMethod: sni-only
    MinimumProtocolVersion: TLSv1.2_2021
  Logging:
    Bucket: !Ref LogBucketDomainName

# AWS::CloudTrail::Trail
IsLogging: true
KMSKeyId: !Ref KmsKeyArn
CloudWatchLogsLogGroupArn: !Ref LogGroupArn
CloudWatchLogsRoleArn: !Ref LogRoleArn

# AWS::CloudWatch::Alarm
Namespace: AWS/EC2
MetricName: CPUUtilization
Dimensions:
  - Name: InstanceId
    Value: !Ref InstanceId
Statistic: Average
Period: 300
EvaluationPeriods: 2
ComparisonOperator: GreaterThanThreshold
Threshold: 80
AlarmActions:
  - !Ref TopicArn

# AWS::CodeBuild::Project
EncryptionKey: !Ref KmsKeyArn
Source:
  Type: CODEPIPELINE
Artifacts:
  Type: CODEPIPELINE
Environment:
  Type: LINUX_CONTAINER
  ComputeType: BUILD_GENERAL1_SMALL
  Image: !Ref Image

# AWS::DynamoDB::Table
BillingMode: PAY_PER_REQUEST
AttributeDefinitions:
  - AttributeName: id
    AttributeType: S
KeySchema:
  - AttributeName: id
    KeyType: HASH
SSESpecification:
  SSEEnabled: true
  SSEType: KMS
  KMSMasterKeyId: !Ref KmsKeyArn

# AWS::EC2::Instance
ImageId: !Ref ImageId
InstanceType: t3.micro
SubnetId: !Ref SubnetId
SecurityGroupIds: !Ref SecurityGroupIds
IamInstanceProfile: !Ref InstanceProfileName

# AWS::EC2::LaunchTemplate
LaunchTemplateData:
  ImageId: !Ref ImageId
  InstanceType: t3.micro
  SecurityGroupIds: !Ref SecurityGroupIds

# AWS::EC2::NatGateway
SubnetId: !Ref SubnetId
AllocationId: !Ref AllocationId

# AWS::EC2::NetworkAclEntry
RuleNumber: 100
RuleAction: allow
Protocol: 6
CidrBlock: !Ref CidrBlock
PortRange:
  From: 443
  To: 443

# AWS::EC2::Route
DestinationCidrBlock: !Ref DestinationCidrBlock
NatGatewayId: !Ref NatGatewayId

# AWS::EC2::SecurityGroup
GroupDescription: Example service
VpcId: !Ref VpcId
SecurityGroupEgress:
  - Description: HTTPS to the peer
    IpProtocol: tcp
    FromPort: 443
    ToPort: 443
    DestinationSecurityGroupId: !Ref PeerSecurityGroupId

# AWS::EC2::SecurityGroupEgress
Description: HTTPS to the peer
GroupId: !Ref SecurityGroupId
IpProtocol: tcp
FromPort: 443
ToPort: 443
DestinationSecurityGroupId: !Ref PeerSecurityGroupId

# AWS::EC2::SecurityGroupIngress
Description: HTTPS from clients
GroupId: !Ref SecurityGroupId
IpProtocol: tcp
FromPort: 443
ToPort: 443
SourceSecurityGroupId: !Ref ClientSecurityGroupId

# AWS::EC2::Subnet
CidrBlock: !Ref CidrBlock

# AWS::EC2::VPC
CidrBlock: !Ref CidrBlock
---
FlowLog:
  Type: AWS::EC2::FlowLog
  Properties:
    ResourceType: VPC
    ResourceId: !Ref Example
    TrafficType: ALL
    LogDestinationType: s3
    LogDestination: !Ref LogBucketArn

# AWS::EC2::VPCEndpoint
ServiceName: !Ref ServiceName
VpcEndpointType: Interface
SubnetIds: !Ref SubnetIds
SecurityGroupIds: !Ref SecurityGroupIds

# AWS::EC2::Volume
AvailabilityZone: !Ref AvailabilityZone
Size: 20
VolumeType: gp3
Encrypted: true
KmsKeyId: !Ref KmsKeyArn

# AWS::ECR::Repository
EncryptionConfiguration:
  EncryptionType: KMS
  KmsKey: !Ref KmsKeyArn

# AWS::ECS::Service
Cluster: !Ref ClusterArn
TaskDefinition: !Ref TaskDefinitionArn
LaunchType: FARGATE
DesiredCount: 2
NetworkConfiguration:
  AwsvpcConfiguration:
    Subnets: !Ref SubnetIds
    SecurityGroups: !Ref SecurityGroupIds

# AWS::ECS::TaskDefinition
RequiresCompatibilities:
  - FARGATE
NetworkMode: awsvpc
Cpu: "256"
Memory: "512"
ExecutionRoleArn: !Ref ExecutionRoleArn
ContainerDefinitions:
  - Name: app
    Image: !Ref Image
    User: "1000"
    ReadonlyRootFilesystem: true
    LogConfiguration:
      LogDriver: awslogs
      Options:
        awslogs-group: !Ref LogGroupName
        awslogs-region: !Ref AWS::Region
        awslogs-stream-prefix: app

# AWS::EFS::FileSystem
Encrypted: true
KmsKeyId: !Ref KmsKeyArn

# AWS::EKS::Cluster
ResourcesVpcConfig:
  SubnetIds: !Ref SubnetIds
  EndpointPrivateAccess: true
  EndpointPublicAccess: false
EncryptionConfig:
  - Resources:
      - secrets
    Provider:
      KeyArn: !Ref KmsKeyArn

# AWS::ElasticLoadBalancingV2::Listener
Port: 443
Protocol: HTTPS
SslPolicy: ELBSecurityPolicy-TLS13-1-2-Res-2021-06
Certificates:
  - CertificateArn: !Ref CertificateArn
DefaultActions:
  - Type: forward
    TargetGroupArn: !Ref TargetGroupArn

# AWS::ElasticLoadBalancingV2::ListenerRule
ListenerArn: !Ref ListenerArn
Priority: 1
Conditions:
  - Field: path-pattern
    Values:
      - /example/*
Actions:
  - Type: forward
    TargetGroupArn: !Ref TargetGroupArn

# AWS::ElasticLoadBalancingV2::LoadBalancer
Type: application
Scheme: internal
Subnets: !Ref SubnetIds
SecurityGroups: !Ref SecurityGroupIds
LoadBalancerAttributes:
  - Key: access_logs.s3.enabled
    Value: "true"
  - Key: access_logs.s3.bucket
    Value: !Ref LogBucketName
  - Key: deletion_protection.enabled
    Value: "true"
  - Key: routing.http.drop_invalid_header_fields.enabled
    Value: "true"

# AWS::ElasticLoadBalancingV2::TargetGroup
VpcId: !Ref VpcId
Port: 443
Protocol: HTTPS
HealthCheckProtocol: HTTPS
HealthCheckPath: /health

# AWS::Events::Rule
ScheduleExpression: rate(1 hour)
Targets:
  - Id: example
    Arn: !Ref TargetArn

# AWS::IAM::ManagedPolicy AWS::IAM::RolePolicy AWS::IAM::UserPolicy AWS::IAM::GroupPolicy
PolicyDocument:
  Version: "2012-10-17"
  Statement:
    - Effect: Allow
      Action: s3:GetObject
      Resource: !Sub arn:${AWS::Partition}:s3:::${BucketName}/*

# AWS::IAM::Policy
Roles:
  - !Ref RoleName
PolicyDocument:
  Version: "2012-10-17"
  Statement:
    - Effect: Allow
      Action: s3:GetObject
      Resource: !Sub arn:${AWS::Partition}:s3:::${BucketName}/*

# AWS::IAM::Role
AssumeRolePolicyDocument:
  Version: "2012-10-17"
  Statement:
    - Effect: Allow
      Principal:
        Service: lambda.amazonaws.com
      Action: sts:AssumeRole

# AWS::KMS::Alias
AliasName: alias/example

# AWS::Kinesis::Stream
ShardCount: 1
StreamEncryption:
  EncryptionType: KMS
  KeyId: !Ref KmsKeyArn

# AWS::KinesisFirehose::DeliveryStream
ExtendedS3DestinationConfiguration:
  BucketARN: !Ref BucketArn
  RoleARN: !Ref RoleArn
DeliveryStreamEncryptionConfigurationInput:
  KeyType: CUSTOMER_MANAGED_CMK
  KeyARN: !Ref KmsKeyArn

# AWS::Lambda::EventSourceMapping
EventSourceArn: !Ref QueueArn

# AWS::Lambda::Function
Role: !Ref RoleArn
Runtime: python3.13
Handler: main.handler
Code:
  S3Bucket: !Ref CodeBucket
  S3Key: !Ref CodeKey

# AWS::Lambda::Permission
Action: lambda:InvokeFunction
Principal: events.amazonaws.com
SourceArn: !Ref RuleArn

# AWS::Logs::LogGroup
RetentionInDays: 365
KmsKeyId: !Ref KmsKeyArn

# AWS::RDS::DBCluster
Engine: aurora-postgresql
MasterUsername: !Ref Username
ManageMasterUserPassword: true
DBSubnetGroupName: !Ref SubnetGroupName
VpcSecurityGroupIds: !Ref SecurityGroupIds
DBClusterParameterGroupName: !Ref ParameterGroupName
StorageEncrypted: true
KmsKeyId: !Ref KmsKeyArn

# AWS::RDS::DBInstance
Engine: postgres
DBInstanceClass: db.t4g.medium
AllocatedStorage: "20"
MasterUsername: !Ref Username
ManageMasterUserPassword: true
DBSubnetGroupName: !Ref SubnetGroupName
VPCSecurityGroups: !Ref SecurityGroupIds
DBParameterGroupName: !Ref ParameterGroupName
PubliclyAccessible: false
StorageEncrypted: true
KmsKeyId: !Ref KmsKeyArn

# AWS::Route53::HostedZone
Name: !Ref DomainName

# AWS::Route53::RecordSet
HostedZoneId: !Ref HostedZoneId
Name: !Ref RecordName
Type: CNAME
TTL: "300"
ResourceRecords:
  - !Ref TargetName

# AWS::Route53::RecordSetGroup
HostedZoneId: !Ref HostedZoneId
RecordSets:
  - Name: !Ref RecordName
    Type: CNAME
    TTL: "300"
    ResourceRecords:
      - !Ref TargetName

# AWS::S3::Bucket
BucketEncryption:
  ServerSideEncryptionConfiguration:
    - BucketKeyEnabled: true
      ServerSideEncryptionByDefault:
        SSEAlgorithm: aws:kms
        KMSMasterKeyID: !Ref KmsKeyArn
LoggingConfiguration:
  DestinationBucketName: !Ref LogBucketName

# AWS::S3::BucketPolicy
Bucket: !Ref BucketName
PolicyDocument:
  Version: "2012-10-17"
  Statement:
    - Effect: Deny
      Principal: "*"
      Action: s3:*
      Resource:
        - !Sub arn:${AWS::Partition}:s3:::${BucketName}
        - !Sub arn:${AWS::Partition}:s3:::${BucketName}/*
      Condition:
        Bool:
          aws:SecureTransport: "false"

# AWS::SNS::Subscription
Protocol: sqs
Endpoint: !Ref QueueArn

# AWS::SNS::Topic AWS::SQS::Queue
KmsMasterKeyId: !Ref KmsKeyArn

# AWS::SNS::TopicPolicy
Topics:
  - !Ref TopicArn
PolicyDocument:
  Version: "2012-10-17"
  Statement:
    - Effect: Allow
      Principal:
        AWS: !Ref PublisherRoleArn
      Action: sns:Publish
      Resource: !Ref TopicArn
    - Effect: Deny
      Principal: "*"
      Action: sns:Publish
      Resource: !Ref TopicArn
      Condition:
        Bool:
          aws:SecureTransport: "false"

# AWS::SQS::QueuePolicy
Queues:
  - !Ref QueueUrl
PolicyDocument:
  Version: "2012-10-17"
  Statement:
    - Effect: Allow
      Principal:
        Service: sns.amazonaws.com
      Action: sqs:SendMessage
      Resource: !Ref QueueArn
      Condition:
        ArnEquals:
          aws:SourceArn: !Ref TopicArn
    - Effect: Deny
      Principal: "*"
      Action: sqs:*
      Resource: !Ref QueueArn
      Condition:
        Bool:
          aws:SecureTransport: "false"

# AWS::SecretsManager::Secret
KmsKeyId: !Ref KmsKeyArn
GenerateSecretString:
  PasswordLength: 32

# AWS::Serverless::Application
Location: !Ref TemplateUrl

# AWS::Serverless::Function
Runtime: python3.13
Handler: main.handler
CodeUri:
  Bucket: !Ref CodeBucket
  Key: !Ref CodeKey

# AWS::StepFunctions::StateMachine
Definition:
  StartAt: Done
  States:
    Done:
      Type: Succeed
LoggingConfiguration:
  Level: ERROR
  Destinations:
    - CloudWatchLogsLogGroup:
        LogGroupArn: !Ref LogGroupArn

# AWS::WAFv2::WebACL
Scope: REGIONAL
DefaultAction:
  Allow: {}
Rules:
  - Name: known-bad-inputs
    Priority: 1
    OverrideAction:
      None: {}
    Statement:
      ManagedRuleGroupStatement:
        VendorName: AWS
        Name: AWSManagedRulesKnownBadInputsRuleSet
    VisibilityConfig:
      MetricName: known-bad-inputs
      CloudWatchMetricsEnabled: true
      SampledRequestsEnabled: true
VisibilityConfig:
  MetricName: example
  CloudWatchMetricsEnabled: true
  SampledRequestsEnabled: true
---
Logging:
  Type: AWS::WAFv2::LoggingConfiguration
  Properties:
    ResourceArn: !GetAtt Example.Arn
    LogDestinationConfigs:
      - !Ref LogGroupArn

# AWS::APS::Scraper
ScrapeConfiguration:
  ConfigurationBlob: !Ref ConfigurationBlob

# AWS::ApiGatewayV2::Stage
AccessLogSettings:
  DestinationArn: !Ref LogGroupArn
  Format: $context.requestId $context.status
DefaultRouteSettings:
  ThrottlingBurstLimit: 100
  ThrottlingRateLimit: 50

# AWS::BillingConductor::BillingGroup
PrimaryAccountId: !Ref PrimaryAccountId
AccountGrouping:
  LinkedAccountIds: !Ref LinkedAccountIds

# AWS::CloudFormation::HookTypeConfig
TypeArn: !Ref TypeArn
Configuration: !Ref Configuration

# AWS::CloudFormation::PublicTypeVersion
Arn: !Ref TypeArn

# AWS::CloudFormation::TypeActivation
PublicTypeArn: !Ref PublicTypeArn

# AWS::CodePipeline::Pipeline
ArtifactStore:
  Type: S3
  Location: !Ref ArtifactBucketName
  EncryptionKey:
    Type: KMS
    Id: !Ref KmsKeyArn
Stages:
  - Name: Source
    Actions:
      - Name: Source
        ActionTypeId:
          Category: Source
          Owner: AWS
          Provider: S3
          Version: "1"
        Configuration:
          S3Bucket: !Ref SourceBucketName
          S3ObjectKey: !Ref SourceKey
        OutputArtifacts:
          - Name: source
  - Name: Build
    Actions:
      - Name: Build
        ActionTypeId:
          Category: Build
          Owner: AWS
          Provider: CodeBuild
          Version: "1"
        Configuration:
          ProjectName: !Ref ProjectName
        InputArtifacts:
          - Name: source

# AWS::Cognito::Terms
Links:
  cognito:default: !Ref TermsUrl

# AWS::DataZone::Owner
Owner:
  Group:
    GroupIdentifier: !Ref GroupIdentifier

# AWS::EC2::ClientVpnEndpoint
AuthenticationOptions:
  - Type: certificate-authentication
    MutualAuthentication:
      ClientRootCertificateChainArn: !Ref RootCertificateArn
ConnectionLogOptions:
  Enabled: true
  CloudwatchLogGroup: !Ref LogGroupName

# AWS::EC2::FlowLog
ResourceType: VPC
ResourceId: !Ref VpcId
TrafficType: ALL
LogDestinationType: s3
LogDestination: !Ref LogBucketArn

# AWS::EC2::LocalGatewayRoute
DestinationCidrBlock: !Ref DestinationCidrBlock
LocalGatewayRouteTableId: !Ref RouteTableId

# AWS::EMR::Cluster
ReleaseLabel: !Ref ReleaseLabel
SecurityConfiguration: !Ref SecurityConfigurationName
LogUri: !Ref LogUri
Instances:
  Ec2SubnetId: !Ref SubnetId
  MasterInstanceGroup:
    InstanceCount: 1
    InstanceType: m5.xlarge

# AWS::ElastiCache::CacheCluster
Engine: memcached
CacheNodeType: cache.t4g.small
NumCacheNodes: 1
CacheSubnetGroupName: !Ref SubnetGroupName
VpcSecurityGroupIds: !Ref SecurityGroupIds
TransitEncryptionEnabled: true

# AWS::ElastiCache::ReplicationGroup
Engine: valkey
CacheNodeType: cache.t4g.small
NumCacheClusters: 2
AutomaticFailoverEnabled: true
CacheSubnetGroupName: !Ref SubnetGroupName
SecurityGroupIds: !Ref SecurityGroupIds
UserGroupIds: !Ref UserGroupIds
TransitEncryptionEnabled: true
AtRestEncryptionEnabled: true
KmsKeyId: !Ref KmsKeyArn

# AWS::ElasticLoadBalancing::LoadBalancer
Scheme: internal
Subnets: !Ref SubnetIds
SecurityGroups: !Ref SecurityGroupIds
Listeners:
  - Protocol: HTTPS
    LoadBalancerPort: "443"
    InstanceProtocol: HTTPS
    InstancePort: "443"
    SSLCertificateId: !Ref CertificateArn
    PolicyNames:
      - tls
Policies:
  - PolicyName: tls
    PolicyType: SSLNegotiationPolicyType
    Attributes:
      - Name: Reference-Security-Policy
        Value: ELBSecurityPolicy-TLS-1-2-2017-01

# AWS::Glue::DataCatalogEncryptionSettings
DataCatalogEncryptionSettings:
  EncryptionAtRest:
    CatalogEncryptionMode: SSE-KMS
    SseAwsKmsKeyId: !Ref KmsKeyArn
  ConnectionPasswordEncryption:
    ReturnConnectionPasswordEncrypted: true
    KmsKeyId: !Ref KmsKeyArn

# AWS::Glue::SecurityConfiguration
EncryptionConfiguration:
  CloudWatchEncryption:
    CloudWatchEncryptionMode: SSE-KMS
    KmsKeyArn: !Ref KmsKeyArn
  JobBookmarksEncryption:
    JobBookmarksEncryptionMode: CSE-KMS
    KmsKeyArn: !Ref KmsKeyArn
  S3Encryptions:
    - S3EncryptionMode: SSE-KMS
      KmsKeyArn: !Ref KmsKeyArn

# AWS::GroundStation::Config
ConfigData:
  TrackingConfig:
    Autotrack: PREFERRED

# AWS::GroundStation::DataflowEndpointGroup
EndpointDetails:
  - Endpoint:
      Name: example
      Address:
        Name: !Ref IpAddress
        Port: 55888
    SecurityDetails:
      RoleArn: !Ref RoleArn
      SubnetIds: !Ref SubnetIds
      SecurityGroupIds: !Ref SecurityGroupIds

# AWS::ImageBuilder::ContainerRecipe
Name: example
Version: 1.0.0
ContainerType: DOCKER
ParentImage: !Ref ParentImage
DockerfileTemplateUri: !Ref DockerfileUri
TargetRepository:
  Service: ECR
  RepositoryName: !Ref RepositoryName

# AWS::ImageBuilder::Image
ImageRecipeArn: !Ref ImageRecipeArn
InfrastructureConfigurationArn: !Ref InfrastructureConfigurationArn

# AWS::ImageBuilder::ImagePipeline
Name: example
ImageRecipeArn: !Ref ImageRecipeArn
InfrastructureConfigurationArn: !Ref InfrastructureConfigurationArn

# AWS::KafkaConnect::Connector
KafkaClusterClientAuthentication:
  AuthenticationType: IAM
KafkaClusterEncryptionInTransit:
  EncryptionType: TLS

# AWS::Logs::Transformer
TransformerConfig:
  - ParseJSON: {}

# AWS::MSK::Cluster
ClientAuthentication:
  Sasl:
    Iam:
      Enabled: true

# AWS::NetworkFirewall::FirewallPolicy
FirewallPolicy:
  StatelessDefaultActions:
    - aws:forward_to_sfe
  StatelessFragmentDefaultActions:
    - aws:forward_to_sfe
  StatefulRuleGroupReferences:
    - ResourceArn: !Ref RuleGroupArn

# AWS::OpenSearchService::Domain AWS::Elasticsearch::Domain
EBSOptions:
  EBSEnabled: true
  VolumeSize: 20
VPCOptions:
  SubnetIds:
    - !Ref SubnetId
  SecurityGroupIds: !Ref SecurityGroupIds
EncryptionAtRestOptions:
  Enabled: true
  KmsKeyId: !Ref KmsKeyArn
AdvancedSecurityOptions:
  Enabled: true
  MasterUserOptions:
    MasterUserARN: !Ref AdministratorRoleArn
LogPublishingOptions:
  AUDIT_LOGS:
    Enabled: true
    CloudWatchLogsLogGroupArn: !Ref LogGroupArn

# AWS::Rekognition::StreamProcessor
FaceSearchSettings:
  CollectionId: !Ref CollectionId
KinesisDataStream:
  Arn: !Ref DataStreamArn

# AWS::Route53RecoveryControl::SafetyRule
Name: example
ControlPanelArn: !Ref ControlPanelArn
RuleConfig:
  Type: ATLEAST
  Threshold: 1
  Inverted: false

# AWS::SSMContacts::ContactChannel
ContactId: !Ref ContactArn
ChannelName: example
ChannelType: EMAIL
ChannelAddress: !Ref EmailAddress

# AWS::SSMContacts::Plan
ContactId: !Ref ContactArn

# AWS::SSMContacts::Rotation
Recurrence:
  NumberOfOnCalls: 1
  RecurrenceMultiplier: 1
  DailySettings:
    - "09:00"

# AWS::SageMaker::NotebookInstance
DirectInternetAccess: Disabled
SubnetId: !Ref SubnetId
SecurityGroupIds: !Ref SecurityGroupIds

# AWS::SageMaker::Project
ServiceCatalogProvisioningDetails:
  ProductId: !Ref ProductId

# AWS::StorageGateway::NFSFileShare
ClientList: !Ref ClientCidrBlocks

# AWS::Transfer::Server AWS::Transfer::Connector
LoggingRole: !Ref LoggingRoleArn

# AWS::WAF::WebACL AWS::WAFRegional::WebACL
DefaultAction:
  Type: ALLOW
Rules:
  - RuleId: !Ref RuleId
    Priority: 1
    Action:
      Type: BLOCK

# AWS::WorkSpaces::Workspace
RootVolumeEncryptionEnabled: true
UserVolumeEncryptionEnabled: true
VolumeEncryptionKey: !Ref KmsKeyArn

# AWS::IAM::WorkloadIdentityTemplate
Name: example
PathPattern: !Ref PathPattern
WorkloadIdentityProviderArn: !Ref ProviderArn

# AWS::MSK::Replicator
KafkaClusters:
  - AmazonMskCluster:
      MskClusterArn: !Ref SourceClusterArn
    VpcConfig:
      SubnetIds: !Ref SourceSubnetIds
  - AmazonMskCluster:
      MskClusterArn: !Ref TargetClusterArn
    VpcConfig:
      SubnetIds: !Ref TargetSubnetIds

# AWS::BedrockAgentCore::GatewayRateLimit
DimensionKeys:
  - toolName
Entries:
  - Dimensions:
      toolName: !Ref ToolName
    Requests:
      - Period: minute
        Rate: 100

# AWS::ObservabilityAdmin::Connector
ConnectorConfiguration:
  Azure:
    ClientIdentifier: !Ref ClientIdentifier
    TenantIdentifier: !Ref TenantIdentifier
