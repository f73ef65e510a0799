Parameters:
  AdminRange:
    Type: String
    Default: 0.0.0.0/0
Resources:
  Bastion:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: Bastion
      VpcId: vpc-0a1b2c3d
      SecurityGroupIngress:
        - { IpProtocol: tcp, FromPort: 22, ToPort: 22, CidrIp: !Ref AdminRange }
