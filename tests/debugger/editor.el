;; Drives dap-mode as a user does, once the manual's configuration is loaded. The arguments are a .cu file and a line.
(require 'lsp-mode)

(defvar stops 0)
(defvar has-ended nil)
(add-hook 'dap-stack-frame-changed-hook (lambda (session)
                                          (when (dap--debug-session-active-frame session) (setq stops (1+ stops)))))
(add-hook 'dap-terminated-hook (lambda (_) (setq has-ended t)))

(defun report-stop-after (command)
  (let ((before stops))
    (funcall command)
    (while (and (= stops before) (not has-ended)) (accept-process-output nil 0.1)))
  (if has-ended
      (princ "ended\n")
    (let* ((session (dap--cur-session))
           (frame (dap--debug-session-active-frame session))
           (scope (car (gethash "scopes" (dap-request session "scopes" :frameId (gethash "id" frame)))))
           (locals (dap-request session "variables" :variablesReference (gethash "variablesReference" scope))))
      (princ (format "%s:%d" (gethash "name" frame) (gethash "line" frame)))
      (dolist (variable (gethash "variables" locals))
        (princ (format " %s=%s" (gethash "name" variable) (gethash "value" variable))))
      (princ "\n"))))

(find-file (pop command-line-args-left))
(forward-line (1- (string-to-number (pop command-line-args-left))))
(dap-breakpoint-add)
(let ((breakpoint (car (gethash buffer-file-name (dap--get-breakpoints)))))
  (dap-breakpoint-condition buffer-file-name (progn (advice-add 'read-string :override (lambda (&rest _) "threadIdx.y == 2")) breakpoint)))

(report-stop-after (lambda () (dap-debug (cdr (assoc "CUDA on the CPU" dap-debug-template-configurations)))))
(report-stop-after (lambda () (call-interactively 'dap-next)))
(report-stop-after (lambda () (call-interactively 'dap-step-in)))
(report-stop-after (lambda () (call-interactively 'dap-continue)))
