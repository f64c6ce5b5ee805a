# fail ends in a call to die, which never returns. crash faults on its first instruction.
# The order matters: each is next to a function with a frame of another size.
	.include "common.inc"

	function fail
	sub rsp, 24
	.cfi_def_cfa_offset 32
	call die
	end fail

	function crash
	ud2
	ret
	end crash

	function die
	mov eax, 60			# exit(0)
	xor edi, edi
	syscall
	end die

	function handler
	add qword ptr [rdx + 168], 2	# resume after the ud2
	ret
	end handler

	.cfi_startproc simple
	.cfi_signal_frame
	.cfi_escape 0x0f, 4, 0x77, 0xa0, 0x01, 0x06	# CFA = [rsp+160]
	.cfi_escape 0x10, 0, 3, 0x77, 0x90, 0x01	# rax is at rsp+144
	.cfi_escape 0x10, 3, 3, 0x77, 0x80, 0x01	# rbx is at rsp+128
	.cfi_escape 0x10, 16, 3, 0x77, 0xa8, 0x01	# rip is at rsp+168
	nop
	.globl __restore_rt
	.type __restore_rt, @function
__restore_rt:
	mov rax, 15			# rt_sigreturn()
	syscall
	end __restore_rt

	function main
	sub rsp, 8
	.cfi_def_cfa_offset 16
	mov eax, 13			# rt_sigaction(SIGILL, &action, 0, 8)
	mov edi, 4
	lea rsi, [rip + action]
	xor edx, edx
	mov r10d, 8
	syscall
	mov eax, 0xaaaa
	call crash
	call fail
	hlt
	end main

	start

	.section .rodata
action:	.quad handler, 0x04000004, __restore_rt, 0	# SA_RESTORER | SA_SIGINFO
