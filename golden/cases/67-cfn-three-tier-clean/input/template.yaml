Resources:
  Edge:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: Edge
      VpcId: vpc-0a1b2c3d
      SecurityGroupIngress:
        - { IpProtocol: tcp, FromPort: 443, ToPort: 443, CidrIp: 0.0.0.0/0 }
  Web:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: Web
      VpcId: vpc-0a1b2c3d
      SecurityGroupIngress:
        - { IpProtocol: tcp, FromPort: 8080, ToPort: 8080, SourceSecurityGroupId: !Ref Edge }
  Data:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: Data
      VpcId: vpc-0a1b2c3d
      SecurityGroupIngress:
        - { IpProtocol: tcp, FromPort: 5432, ToPort: 5432, SourceSecurityGroupId: !Ref Web }
  Database:
    Type: AWS::RDS::DBInstance
    Properties:
      Engine: postgres
      DBInstanceClass: db.t4g.medium
      AllocatedStorage: "50"
      MasterUsername: shop
      ManageMasterUserPassword: true
      PubliclyAccessible: false
      StorageEncrypted: true
      BackupRetentionPeriod: 14
      VPCSecurityGroups: [!Ref Data]
