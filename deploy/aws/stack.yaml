AWSTemplateFormatVersion: "2010-09-09"
Description: icekeel on a schedule, as a Glue job, with its notebook. deploy.py stages the files that it names.

Parameters:
  Wheel:
    Type: String
    AllowedPattern: "icekeel-[^/]+[.]whl"
    Description: The file name of icekeel's wheel, in scripts/ of the stack's bucket. deploy.py sets it.
  Mode:
    Type: String
    AllowedValues: [Full, Existing]
    Default: Full
    Description: Full makes a bucket and a database. Existing uses yours.
  Database:
    Type: String
    Default: icekeel_demo
    AllowedPattern: "[a-z0-9_]+"
  ExistingBucket:
    Type: String
    Default: none
    Description: For Existing, the bucket that holds the database's tables.
  TablePrefix:
    Type: String
    Default: ""
    AllowedPattern: "|.*/"
    Description: The folder of that bucket that holds them, such as warehouse/sales.db/
  KmsKeyArn:
    Type: String
    Default: ""
    Description: The key that encrypts them, if any does.
  Actions:
    Type: String
    Default: compact,compact-deletes,compact-manifests
    Description: Add expire and orphans to let the job free storage.
  Schedule:
    Type: String
    Default: cron(0 2 * * ? *)
  AdvisorModelArn:
    Type: String
    Default: ""
    Description: A Bedrock model or inference profile for the notebook to ask. Without one, nothing is sent to any.

Rules:
  ExistingNeedsABucket:
    RuleCondition: !Equals [!Ref Mode, Existing]
    Assertions:
      - Assert: !Not [!Equals [!Ref ExistingBucket, none]]
        AssertDescription: The mode Existing needs ExistingBucket.

Conditions:
  IsFull: !Equals [!Ref Mode, Full]
  HasKey: !Not [!Equals [!Ref KmsKeyArn, ""]]
  HasAdvisor: !Not [!Equals [!Ref AdvisorModelArn, ""]]

Resources:
  # It holds the program, the notebook and the receipts; and for Full, the tables under warehouse/.
  Bucket:
    Type: AWS::S3::Bucket
    Properties:
      BucketEncryption:
        ServerSideEncryptionConfiguration:
          - ServerSideEncryptionByDefault: {SSEAlgorithm: AES256}
      PublicAccessBlockConfiguration:
        {BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true}
      LifecycleConfiguration:
        Rules:
          - {Status: Enabled, AbortIncompleteMultipartUpload: {DaysAfterInitiation: 3}}

  OnlyTls:
    Type: AWS::S3::BucketPolicy
    Properties:
      Bucket: !Ref Bucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt Bucket.Arn, !Sub "${Bucket.Arn}/*"]
            Condition: {Bool: {"aws:SecureTransport": "false"}}

  DemoDatabase:
    Type: AWS::Glue::Database
    Condition: IsFull
    Properties:
      CatalogId: !Ref AWS::AccountId
      DatabaseInput:
        Name: !Ref Database
        LocationUri: !Sub s3://${Bucket}/warehouse

  Role:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Principal: {Service: glue.amazonaws.com}, Action: "sts:AssumeRole"}
      Policies:
        - PolicyName: icekeel
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Sid: FindTables
                Effect: Allow
                Action: [glue:GetDatabases, glue:GetTables, glue:GetTable]
                Resource:
                  - !Sub arn:${AWS::Partition}:glue:${AWS::Region}:${AWS::AccountId}:catalog
                  - !Sub arn:${AWS::Partition}:glue:${AWS::Region}:${AWS::AccountId}:database/*
                  - !Sub arn:${AWS::Partition}:glue:${AWS::Region}:${AWS::AccountId}:table/*/*
              - Sid: Commit
                Effect: Allow
                Action: !If
                  - IsFull
                  - [glue:BatchGetTableOptimizer, glue:UpdateTable, glue:GetDatabase, glue:CreateTable]
                  - [glue:BatchGetTableOptimizer, glue:UpdateTable]
                Resource:
                  - !Sub arn:${AWS::Partition}:glue:${AWS::Region}:${AWS::AccountId}:catalog
                  - !Sub arn:${AWS::Partition}:glue:${AWS::Region}:${AWS::AccountId}:database/${Database}
                  - !Sub arn:${AWS::Partition}:glue:${AWS::Region}:${AWS::AccountId}:table/${Database}/*
              - Sid: ListFiles
                Effect: Allow
                Action: [s3:ListBucket, s3:GetBucketVersioning]
                Resource: !If
                  - IsFull
                  - [!GetAtt Bucket.Arn]
                  - [!GetAtt Bucket.Arn, !Sub "arn:${AWS::Partition}:s3:::${ExistingBucket}"]
              - Sid: ChangeFiles
                Effect: Allow
                Action:
                  [s3:GetObject, s3:PutObject, s3:DeleteObject, s3:AbortMultipartUpload, s3:GetObjectTagging,
                   s3:PutObjectTagging]
                Resource:
                  - !Sub ${Bucket.Arn}/state/*
                  - !Sub ${Bucket.Arn}/notebooks/*
                  - !If
                    - IsFull
                    - !Sub ${Bucket.Arn}/warehouse/*
                    - !Sub arn:${AWS::Partition}:s3:::${ExistingBucket}/${TablePrefix}*
              - Sid: ReadTheProgram
                Effect: Allow
                Action: s3:GetObject
                Resource: !Sub ${Bucket.Arn}/scripts/*
              - Sid: Log
                Effect: Allow
                Action: [logs:CreateLogGroup, logs:CreateLogStream, logs:PutLogEvents]
                Resource: !Sub arn:${AWS::Partition}:logs:${AWS::Region}:${AWS::AccountId}:log-group:/aws-glue/*
              - Sid: RunTheNotebook
                Effect: Allow
                Action: [glue:CreateSession, glue:GetSession, glue:RunStatement, glue:GetStatement,
                         glue:CancelStatement, glue:StopSession, glue:DeleteSession, glue:TagResource]
                Resource: !Sub arn:${AWS::Partition}:glue:${AWS::Region}:${AWS::AccountId}:session/*
              - !If
                - HasKey
                - {Sid: Encrypt, Effect: Allow, Action: [kms:Decrypt, kms:GenerateDataKey], Resource: !Ref KmsKeyArn}
                - !Ref AWS::NoValue
              - !If
                - HasAdvisor
                - {Sid: Advise, Effect: Allow, Action: "bedrock:InvokeModel", Resource: !Ref AdvisorModelArn}
                - !Ref AWS::NoValue
              # An inference profile also needs its model, in each region that it routes to.
              - !If
                - HasAdvisor
                - Sid: AdviseThroughAProfile
                  Effect: Allow
                  Action: bedrock:InvokeModel
                  Resource: !Sub arn:${AWS::Partition}:bedrock:*::foundation-model/*
                  Condition: {StringEquals: {"bedrock:InferenceProfileArn": !Ref AdvisorModelArn}}
                - !Ref AWS::NoValue

  # A notebook starts its session under its own role.
  PassRole:
    Type: AWS::IAM::Policy
    Properties:
      PolicyName: notebook
      Roles: [!Ref Role]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: iam:PassRole
            Resource: !GetAtt Role.Arn
            Condition: {StringEquals: {"iam:PassedToService": glue.amazonaws.com}}

  Job:
    Type: AWS::Glue::Job
    Properties:
      Name: !Ref AWS::StackName
      Role: !GetAtt Role.Arn
      GlueVersion: "5.0"
      WorkerType: G.1X
      NumberOfWorkers: 3
      Timeout: 240
      ExecutionProperty: {MaxConcurrentRuns: 1}
      Command: {Name: glueetl, PythonVersion: "3", ScriptLocation: !Sub "s3://${Bucket}/scripts/maintain.py"}
      DefaultArguments:
        --additional-python-modules: !Sub s3://${Bucket}/scripts/${Wheel}
        --catalog: glue
        --prop: !Sub client.region=${AWS::Region}
        --tables: !Ref Database
        --only: !Ref Actions
        --state: !Sub s3://${Bucket}/state

  Nightly:
    Type: AWS::Glue::Trigger
    Properties:
      Type: SCHEDULED
      Schedule: !Ref Schedule
      StartOnCreation: true
      Actions: [{JobName: !Ref Job}]

  # Glue Studio looks for a job's notebook in notebooks/, beside its scripts/.
  Notebook:
    Type: AWS::Glue::Job
    Properties:
      Name: !Sub ${AWS::StackName}-notebook
      JobMode: NOTEBOOK
      Role: !GetAtt Role.Arn
      GlueVersion: "5.0"
      WorkerType: G.1X
      NumberOfWorkers: 2
      Command:
        {Name: glueetl, PythonVersion: "3", ScriptLocation: !Sub "s3://${Bucket}/scripts/${AWS::StackName}-notebook.py"}

Outputs:
  Bucket: {Value: !Ref Bucket}
