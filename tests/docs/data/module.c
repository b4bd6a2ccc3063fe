struct sock;
struct peer { struct sock *sk; };
extern void tcp_close(struct sock *sk, long timeout);
void drop(struct peer *peer) { tcp_close(peer->sk, 0); }
