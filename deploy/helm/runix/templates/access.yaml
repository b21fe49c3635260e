{{- if not .Values.serviceAccountName }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name }}
  labels: {{ include "runix.labels" (list . "access") }}
  annotations: {{ toJson .Values.serviceAccountAnnotations }}
{{- end }}
{{- if not .Values.tokenSecret }}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace (include "runix.tokenSecret" .)).data | default dict }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "runix.tokenSecret" . }}
  labels: {{ include "runix.labels" (list . "access") }}
data:
  {{- range $key := list "token" "read-token" }}
  {{ $key }}: {{ get $kept $key | default (randAlphaNum 48 | b64enc) }}
  {{- end }}
{{- end }}
{{- if not (or .Values.tls.secret .Values.tls.issuer .Values.tls.insecure) }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "runix.tlsSecret" . }}
  labels: {{ include "runix.labels" (list . "access") }}
data:
  {{- with (lookup "v1" "Secret" .Release.Namespace (include "runix.tlsSecret" .)).data }}
  {{- toYaml . | nindent 2 }}
  {{- else }}
  {{- /* Helm writes only this kind of key as PKCS#8. The authority's own key is not kept. */}}
  {{- $authority := genCAWithKey "runix-authority" 3650 (genPrivateKey "ed25519") }}
  {{- $names := list (print "*." (include "runix.masterDomain" .)) (print "*." (include "runix.podDomain" .)) }}
  {{- $own := genSignedCertWithKey "runix" nil $names 3650 $authority (genPrivateKey "ed25519") }}
  ca.crt: {{ b64enc $authority.Cert }}
  tls.crt: {{ b64enc $own.Cert }}
  tls.key: {{ b64enc $own.Key }}
  {{- end }}
{{- end }}
{{- if contains "gke" .Capabilities.KubeVersion.Version }}
---
# GKE admits the system's priority classes only to a namespace that has a quota for them.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: {{ .Release.Name }}-critical
  labels: {{ include "runix.labels" (list . "access") }}
spec:
  hard: {pods: 1G}
  scopeSelector:
    matchExpressions: [{scopeName: PriorityClass, operator: In, values: [system-node-critical, system-cluster-critical]}]
{{- end }}
{{- if and .Values.tls.issuer (not .Values.tls.secret) }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: {{ .Release.Name }}
  labels: {{ include "runix.labels" (list . "access") }}
spec:
  secretName: {{ include "runix.tlsSecret" . }}
  # Java refuses a self-signed certificate without a subject.
  commonName: runix
  issuerRef: {{ toJson .Values.tls.issuer }}
  duration: 17520h
  privateKey: {algorithm: ECDSA, encoding: PKCS8}
  usages: [digital signature, server auth, client auth]
  dnsNames: ["*.{{ include "runix.masterDomain" . }}", "*.{{ include "runix.podDomain" . }}"]
{{- end }}
