typedef struct { short family; int port; } common_t;
struct sock { char state; common_t common; struct sock *peer; };
struct tcp { long id; union { struct sock socks[2]; char raw[48]; }; } tcp;
