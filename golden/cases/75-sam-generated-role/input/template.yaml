Transform: AWS::Serverless-2016-10-31
Resources:
  Cleanup:
    Type: AWS::Serverless::Function
    Properties:
      Handler: app.handler
      CodeUri: s3://shop-artifacts/app.zip
      Runtime: python3.13
      Policies: AdministratorAccess
  Reader:
    Type: AWS::Serverless::Function
    Properties:
      Handler: app.handler
      CodeUri: s3://shop-artifacts/app.zip
      Runtime: python3.13
      Policies:
        - DynamoDBReadPolicy: { TableName: orders }
