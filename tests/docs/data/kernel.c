/* What the examples expect of a kernel. */
typedef unsigned long size_t;
struct msghdr;
struct sock_common { short family; };
struct sock { struct sock_common __sk_common; int sk_err; };
struct inet_sock { struct sock sk; };
struct inet_connection_sock { struct inet_sock icsk_inet; };
struct tcp_sock { struct inet_connection_sock inet_conn; };
struct sk_buff { struct sock *sk; char cb[120]; unsigned len; };
struct task_struct { int pid; };

struct task_struct init_task;
struct tcp_sock *tcp_sk(struct sk_buff *skb) { return (struct tcp_sock *)skb->sk; }
int tcp_sendmsg(struct sock *sk, struct msghdr *msg, size_t size) { return 0; }
void tcp_close(struct sock *sk, long timeout) {}
struct task_struct *bpf_task_acquire(struct task_struct *p) { return p; }
void start_kernel(void) {}
__asm__(".text; .globl _stext; _stext: nop");
