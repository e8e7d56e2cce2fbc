#include <string>
namespace shapes { std::string name(); }
