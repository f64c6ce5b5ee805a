	.intel_syntax noprefix
twice:
	.cfi_startproc
	push rbx
	mov rbx, rdi
	call measure
	add rax, rbx
	pop rbx
	ret
	.cfi_endproc
