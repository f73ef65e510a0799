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

# AWS::ElasticLoadBalancingV2::TargetGroup
VpcId: !Ref VpcId
Port: 443
Protocol: HTTPS
HealthCheckProtocol: HTTPS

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
