# For both serve.yaml and cronjob.yaml. Bind the account to a role that has the policy of
#   icekeel iam -c glue --for repair --state s3://YOUR-BUCKET/icekeel-state
apiVersion: v1
kind: ServiceAccount
metadata: {name: icekeel}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: icekeel}
data:
  policy.yaml: |
    version: 1
    budget: {bytes: 500GiB, per: 1d}
    tables:
      - match: "*"
        actions: [compact, compact-deletes, compact-manifests]
        settled-for: 1h
        windows: ["01:00-05:00"]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: icekeel-environment}
data:
  ICEKEEL_CATALOG: glue
  AWS_REGION: eu-west-1
  # Receipts, which the budget is counted from, must outlive a pod.
  STATE: s3://YOUR-BUCKET/icekeel-state
  HOME: /tmp
