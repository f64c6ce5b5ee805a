	.intel_syntax noprefix
buffer:
	.cfi_startproc
	push rbp
	mov rbp, rsp
	sub rsp, rdi
	mov rdi, rsp
	call fill
	leave
	ret
	.cfi_endproc
