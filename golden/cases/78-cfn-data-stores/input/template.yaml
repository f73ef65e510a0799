Resources:
  Shared:
    Type: AWS::EFS::FileSystem
    Properties:
      Encrypted: false
  Homes:
    Type: AWS::EFS::FileSystem
    Properties:
      Encrypted: true
  Sessions:
    Type: AWS::ElastiCache::ReplicationGroup
    Properties:
      ReplicationGroupDescription: Sessions
      Engine: redis
      CacheNodeType: cache.t4g.small
      TransitEncryptionEnabled: true
      AtRestEncryptionEnabled: false
  Carts:
    Type: AWS::ElastiCache::ReplicationGroup
    Properties:
      ReplicationGroupDescription: Carts
      Engine: redis
      CacheNodeType: cache.t4g.small
      TransitEncryptionEnabled: true
      AtRestEncryptionEnabled: true
  Legacy:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: false
  Orders:
    Type: AWS::SQS::Queue
