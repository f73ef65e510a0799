Parameters:
  Password:
    Type: String
    NoEcho: true
Resources:
  Written:
    Type: AWS::RDS::DBInstance
    Properties:
      Engine: postgres
      DBInstanceClass: db.t4g.medium
      AllocatedStorage: "50"
      MasterUsername: shop
      StorageEncrypted: true
      PubliclyAccessible: false
      MasterUserPassword: correct-horse-battery
  Resolved:
    Type: AWS::RDS::DBInstance
    Properties:
      Engine: postgres
      DBInstanceClass: db.t4g.medium
      AllocatedStorage: "50"
      MasterUsername: shop
      StorageEncrypted: true
      PubliclyAccessible: false
      MasterUserPassword: "{{resolve:secretsmanager:shop:SecretString:password}}"
  Asked:
    Type: AWS::RDS::DBInstance
    Properties:
      Engine: postgres
      DBInstanceClass: db.t4g.medium
      AllocatedStorage: "50"
      MasterUsername: shop
      StorageEncrypted: true
      PubliclyAccessible: false
      MasterUserPassword: !Ref Password
