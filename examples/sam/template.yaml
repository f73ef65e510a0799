Transform: AWS::Serverless-2016-10-31
Resources:
  Orders:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: src/
      Handler: orders.handle
      Runtime: python3.13
      Events:
        Cancel:
          Type: HttpApi
          Properties:
            Path: /orders/{id}
            Method: delete
        Work:
          Type: SQS
          Properties:
            Queue: !GetAtt Jobs.Arn
  Jobs:
    Type: AWS::SQS::Queue
