Transform: AWS::Serverless-2016-10-31
Globals:
  Function:
    Runtime: python3.7
Resources:
  Inherits:
    Type: AWS::Serverless::Function
    Properties:
      Handler: app.handler
      CodeUri: s3://shop-artifacts/app.zip
  Overrides:
    Type: AWS::Serverless::Function
    Properties:
      Handler: app.handler
      CodeUri: s3://shop-artifacts/app.zip
      Runtime: python3.13
