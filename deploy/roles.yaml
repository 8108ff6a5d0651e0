# The instance profiles of cluster.yaml, as a CloudFormation template. See docs/guides/cluster-setup.md.
AWSTemplateFormatVersion: "2010-09-09"
Parameters:
  Bucket:
    Type: String
    Description: The name of the S3 bucket that holds the data and the runs.

Resources:
  BucketAccess:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [s3:ListBucket, s3:GetBucketLocation]
            Resource: {Fn::Sub: "arn:${AWS::Partition}:s3:::${Bucket}"}
          - Effect: Allow
            Action: [s3:GetObject, s3:PutObject, s3:DeleteObject, s3:AbortMultipartUpload]
            Resource: {Fn::Sub: "arn:${AWS::Partition}:s3:::${Bucket}/*"}

  WorkerRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: ec2.amazonaws.com}
            Action: sts:AssumeRole
      ManagedPolicyArns: [{Ref: BucketAccess}]

  HeadRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: ec2.amazonaws.com}
            Action: sts:AssumeRole
      ManagedPolicyArns: [{Ref: BucketAccess}]
      Policies:
        - PolicyName: autoscaler
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [ec2:Describe*, ec2:RunInstances]
                Resource: "*"
              - Effect: Allow  # Tagging an instance as it starts.
                Action: [ec2:CreateTags]
                Resource: "*"
                Condition: {StringEquals: {ec2:CreateAction: RunInstances}}
              - Effect: Allow  # Later, only the instances of a Ray cluster.
                Action: [ec2:CreateTags, ec2:TerminateInstances]
                Resource: "*"
                Condition: {StringLike: {aws:ResourceTag/ray-cluster-name: "*"}}
              - Effect: Allow
                Action: [iam:PassRole]
                Resource: {Fn::GetAtt: [WorkerRole, Arn]}
              - Effect: Allow  # An account's first spot request creates EC2's own role.
                Action: [iam:CreateServiceLinkedRole]
                Resource: "*"
                Condition: {StringEquals: {iam:AWSServiceName: spot.amazonaws.com}}
              - Effect: Allow  # Looking up the image.
                Action: [ssm:GetParameters]
                Resource: {Fn::Sub: "arn:${AWS::Partition}:ssm:*:*:parameter/aws/service/*"}

  WorkerProfile:
    Type: AWS::IAM::InstanceProfile
    Properties:
      InstanceProfileName: perspectivist-worker
      Roles: [{Ref: WorkerRole}]

  HeadProfile:
    Type: AWS::IAM::InstanceProfile
    Properties:
      InstanceProfileName: perspectivist-head
      Roles: [{Ref: HeadRole}]
