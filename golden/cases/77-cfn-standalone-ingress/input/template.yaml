Resources:
  Desktop:
    Type: AWS::EC2::SecurityGroupIngress
    Properties:
      GroupId: sg-0a1b2c3d
      IpProtocol: tcp
      FromPort: 3389
      ToPort: 3389
      CidrIpv6: ::/0
  Peers:
    Type: AWS::EC2::SecurityGroupIngress
    Properties:
      GroupId: sg-0a1b2c3d
      IpProtocol: "-1"
      SourceSecurityGroupId: sg-0a1b2c3d
