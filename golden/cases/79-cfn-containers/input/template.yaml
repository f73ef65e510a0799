Resources:
  Builder:
    Type: AWS::ECS::TaskDefinition
    Properties:
      ContainerDefinitions:
        - Name: proxy
          Image: proxy:2.1
          Memory: 128
          Privileged: false
        - Name: docker
          Image: builder:5.0
          Memory: 512
          Privileged: true
