AWSTemplateFormatVersion: "2010-09-09"
Resources:
  Disk:
    Type: AWS::EC2::Volume
    Properties:
      AvailabilityZone: us-east-1a
      Size: 20
      Tags: [{ Key: team, Value: shop
