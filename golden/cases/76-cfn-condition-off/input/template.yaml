Conditions:
  Never: !Equals [live, test]
  Always: !Not [!Condition Never]
Resources:
  Skipped:
    Type: AWS::EC2::Volume
    Condition: Never
    Properties:
      AvailabilityZone: us-east-1a
      Size: 20
      Encrypted: false
  Made:
    Type: AWS::EC2::Volume
    Condition: Always
    Properties:
      AvailabilityZone: us-east-1a
      Size: 20
      Encrypted: false
