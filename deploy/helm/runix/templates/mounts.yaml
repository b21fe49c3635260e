{{- /* Adding, removing or moving a mount leaves the others' ports, unless two names come to the same. */}}
{{- $taken := dict }}
{{- range .Values.mounts }}{{ if .port }}{{ $_ := set $taken (toString (int .port)) true }}{{ end }}{{ end }}
{{- range .Values.mounts }}
{{- $labels := include "runix.labels" (list $ (print "mount-" .name)) }}
{{- $port := int .port }}
{{- $first := required "each mount needs a name" .name | toString | sha256sum | adler32sum | int64 }}
{{- range $step := until 400 }}
{{- $next := add 7600 (mod (add $first $step) 400) }}
{{- if not (or $port (hasKey $taken (toString $next))) }}{{ $port = $next }}{{ end }}
{{- end }}
{{- $_ := set $taken (toString $port) true }}
{{- $options := .options | default list }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ $.Release.Name }}-mount-{{ required "each mount needs a name" .name }}
  labels: {{ $labels }}
spec:
  # Replacing the pod breaks the files that are open on its node, so it waits until you delete the pod.
  updateStrategy: {type: OnDelete}
  selector:
    matchLabels: {{ $labels }}
  template:
    metadata:
      labels: {{ $labels }}
      annotations:
        {{- include "runix.annotations" (list $ $port) | nindent 8 }}
    spec:
      hostNetwork: true
      # So that it can tell which pod waits.
      hostPID: true
      dnsPolicy: ClusterFirstWithHostNet
      automountServiceAccountToken: false
      {{- include "runix.nodePod" $ | nindent 6 }}
      containers:
        - name: mount
          image: {{ include "runix.image" $ }}
          args: {{ concat (list "mount" "--foreground" "--allow-other") $options (list (required "each mount needs a url" .url) (print $.Values.mountRoot "/" .name)) | toJson }}
          env:
            - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
            - {name: RUNIX_MOUNT_HTTP_ADDRESS, value: "$(POD_IP):{{ $port }}"}
          ports: [{name: http, containerPort: {{ $port }}}]
          {{- include "runix.probes" $ | nindent 10 }}
          resources: {{ toJson $.Values.mountResources }}
          # Kubernetes lets only a privileged container pass a mount on to its node.
          securityContext: {privileged: true, runAsUser: 0, runAsGroup: 0}
          volumeMounts:
            - {name: settings, mountPath: /etc/runix, readOnly: true}
            - {name: mounts, mountPath: {{ quote $.Values.mountRoot }}, mountPropagation: Bidirectional}
            {{- include "runix.cacheMounts" $ | nindent 12 }}
      volumes:
        - name: settings
          projected:
            defaultMode: 0400
            sources:
              - configMap: {name: {{ $.Release.Name }}-settings, items: [{key: client.toml, path: client.toml}]}
              - secret:
                  name: {{ include "runix.tokenSecret" $ }}
                  items: [{key: {{ has "--writable" $options | ternary "token" "read-token" }}, path: token}]
              {{- with include "runix.tlsSecret" $ }}
              - secret: {name: {{ . }}, items: [{key: ca.crt, path: ca.crt}]}
              {{- end }}
        - {name: mounts, hostPath: {path: {{ quote $.Values.mountRoot }}, type: DirectoryOrCreate}}
        {{- include "runix.cacheVolumes" $ | nindent 8 }}
{{- end }}
